package oracle

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// scratchTables are global temporary tables. Their rows are private to the main session, but
// their definitions are not, and making one commits. So a second session makes and drops them.
type scratchTables struct {
	session session
	names   []string
}

// A scratch table is known by a column, which unlike a comment comes into being with it.
// One that is less than a day old may belong to an import that is yet to fill it.
const (
	scratchMark = "SYNCH$SCRATCH"
	leftovers   = `SELECT o.object_name FROM all_objects o JOIN all_tab_cols c ON c.owner = o.owner AND c.table_name = o.object_name
WHERE o.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AND o.object_type = 'TABLE' AND o.temporary = 'Y'
  AND o.created < SYSDATE - 1 AND c.column_name = '` + scratchMark + `'`
)

func (c *conn) openScratch(ctx context.Context) (err error) {
	if c.scratch.session, err = connect(ctx, c.login); err != nil {
		return err
	}
	var names []string
	err = each(ctx, c.scratch.session, leftovers, func(r record) { names = append(names, r.name(0)) })
	for _, name := range names {
		_ = c.drop(ctx, name) // the server refuses if it is in use after all
	}
	return translate(ctx, err, 0)
}

func (c *conn) Scratch(ctx context.Context, spec engine.Scratch) (*schema.Table, error) {
	d, t := c.dialect, spec.Table("")
	if err := checkWritable(spec.Like, spec.Columns); err != nil {
		return nil, err
	}
	if c.scratch.session == nil {
		if err := c.openScratch(ctx); err != nil {
			return nil, err
		}
	}
	lines := sqlgen.Map(t.Columns, func(column schema.Column) string {
		line := d.Quote(column.Name) + " " + spell(d.declare(spec.Like, &column))
		if column.Collation != "" {
			line += " COLLATE " + sqlgen.QuoteWith(`"`, column.Collation)
		}
		return line
	})
	definition := " (" + strings.Join(lines, ", ") + `, "` + scratchMark + `" CHAR(1)) ON COMMIT DELETE ROWS`
	// Another import may have taken the name since the catalog was read. Whatever has it is left alone.
	for try := 2; ; try++ {
		_, err := c.scratch.session.exec(ctx, "CREATE GLOBAL TEMPORARY TABLE "+d.Table(t.Name)+definition)
		if err == nil {
			break
		} else if codeOf(err) != nameInUse || try == 100 {
			return nil, translate(ctx, err, 0)
		}
		end := "$" + strconv.Itoa(try)
		t.Name.Table = strings.ToValidUTF8(spec.Name[:min(len(spec.Name), d.maxName-len(end))], "") + end
	}
	c.scratch.names = append(c.scratch.names, t.Name.Table)
	if spec.Lookup == nil {
		return t, nil
	}
	index := schema.Index{Name: fmt.Sprintf("synch$%.10x", sha256.Sum256([]byte(t.Name.Table))), Columns: spec.Lookup}
	_, err := c.scratch.session.exec(ctx, sqlgen.CreateIndex(d, t, index))
	return t, translate(ctx, err, 0)
}

func (c *conn) drop(ctx context.Context, name string) error {
	_, err := c.scratch.session.exec(ctx, "DROP TABLE "+c.dialect.Table(schema.Name{Table: name})+" PURGE")
	return err
}

func (c *conn) dropScratch() (err error) {
	if c.scratch.session == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(c.login.lockSeconds+len(c.scratch.names))*time.Second)
	defer cancel()
	for _, name := range c.scratch.names {
		err = errors.Join(err, c.drop(ctx, name))
	}
	return errors.Join(err, c.scratch.session.close())
}
