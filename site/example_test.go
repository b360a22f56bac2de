package site_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/site"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir) //nolint:errcheck
	url := "sqlite:" + filepath.Join(dir, "hq.db")
	db := must(site.Connect(ctx, engine.Address{URL: url, Missing: engine.Create}))
	must(db.Exec(ctx, "CREATE TABLE item (id integer PRIMARY KEY); INSERT INTO item VALUES (1), (2)"))
	must(0, db.Close())

	hq := must(site.Init(filepath.Join(dir, "hq"), "hq", url, nil))
	east := must(site.Init(filepath.Join(dir, "east"), "east", "sqlite:"+filepath.Join(dir, "east.db"), nil))
	must(hq.Trust(false, east.CardPath()))
	must(east.Trust(false, hq.CardPath()))
	// These settings are usually in synch.toml.
	hq.Config.Feeds = map[string]*rules.Feed{"budget": {To: []string{"east"}, Tables: []string{"*"}}}
	east.Config.Accept = map[string]*rules.Accept{"hq": {Tables: []string{"*"}}}

	path := must(hq.Export(ctx, site.ExportOptions{})).Files[0].Path
	file := must(east.Import(ctx, site.ImportOptions{Paths: []string{path}})).Files[0]
	fmt.Println(filepath.Base(path), file.Outcome, file.Tables[0].Inserted)
	// Output: hq.budget.east.000001.zip.age applied 2
}
