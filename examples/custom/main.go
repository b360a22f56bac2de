// Command custom is synch with one deployment's own rules. It has every command of synch.
//
//   - A feed called documents sends the files in the folder that DOCUMENTS names, as a table.
//   - No feed sends a row whose column classified is true.
//   - Each import is noted in the receiver's table arrival, in the same transaction.
package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/cmd"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

func main() {
	var hooks callback.Registry
	hooks.Mode("documents", documentTable, documentRows)
	hooks.ExportRows.Register(withholdClassified)
	hooks.AfterImport.Register(noteArrival)
	os.Exit(cmd.Main(&hooks))
}

func documentTable(context.Context, *callback.Export, *schema.Catalog) ([]resolver.Spec, error) {
	return []resolver.Spec{resolver.NewSpec(&schema.Table{Name: schema.Name{Table: "document"}, Key: []string{"path"}, Columns: []schema.Column{
		{Name: "path", Type: schema.Type{Kind: schema.Text, Length: 500}},
		{Name: "content", Type: schema.Type{Kind: schema.Binary}},
	}})}, nil
}

// documentRows gives every file each time. Synch finds those that changed or went.
func documentRows(*callback.Export, *resolver.Spec) picker.Picker {
	folder := os.DirFS(os.Getenv("DOCUMENTS"))
	return picker.Texts(func(_ context.Context, add func(map[string]string) error) error {
		return fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(folder, path)
			if err != nil {
				return err
			}
			return add(map[string]string{"path": path, "content": string(content)})
		})
	})
}

func withholdClassified(_ context.Context, _ *callback.Export, rows *callback.Rows) error {
	if !rows.Table.Has("classified") {
		return nil
	}
	for row := range rows.All() {
		if value, _ := row.Get("classified"); value == "true" || value == "1" {
			row.Drop()
		}
	}
	return nil
}

func noteArrival(ctx context.Context, run *callback.Import, counts []report.Table) error {
	d := run.DB.Dialect()
	for _, t := range counts {
		sql := fmt.Sprintf("INSERT INTO arrival VALUES (%s, %s, %d)", sqlgen.Text(d, run.Sender), sqlgen.Text(d, t.Name), t.Inserted+t.Updated+t.Deleted)
		if _, err := run.DB.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}
