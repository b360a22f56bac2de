package mysql

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/schema"
)

func (c *conn) Load(ctx context.Context, into *schema.Table, columns []schema.Column, rows schema.Stream) error {
	rows, err := c.encodeRows(ctx, columns, rows)
	if err != nil {
		return err
	}
	if !c.loadsData {
		return c.insert(ctx, into, columns, rows)
	}
	var sent, loaded int64
	counted := func(yield func(*schema.Batch, error) bool) {
		for b, err := range rows {
			if err == nil {
				sent += int64(b.Len())
			}
			if !yield(b, err) {
				return
			}
		}
	}
	write := func(w *bufio.Writer) error { return transfer.Delimited{Format: appendText}.Write(w, counted) }
	err = transfer.Pipe(write, func(r io.Reader) (err error) {
		name := rand.Text()
		mysql.RegisterReaderHandler(name, func() io.Reader { return endsQuietly{r} })
		defer mysql.DeregisterReaderHandler(name)
		loaded, err = c.Exec(ctx, c.loadStatement(name, into, columns))
		return err
	})
	if err == nil {
		err = c.refuseWarnings(ctx, 0)
	}
	if err == nil && loaded != sent {
		return engine.Rejection("", "", fmt.Sprintf("the server took %d of %d rows", loaded, sent), 0)
	}
	return err
}

// endsQuietly shows the driver an end in place of an error, at which it would drop
// the connection that still has to clean up. [transfer.Pipe] returns the error.
type endsQuietly struct{ io.Reader }

func (r endsQuietly) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

// loadStatement reads bytes, so that blobs and text in a legacy character set arrive as they are.
// Other columns that do not take UTF-8 or digits for what they are get their values through a variable.
func (c *conn) loadStatement(reader string, into *schema.Table, columns []schema.Column) string {
	var fields, set []string
	hasSet := slices.ContainsFunc(columns, func(column schema.Column) bool { return loadConversion(&column.Type) != "" })
	for i, column := range columns {
		name, conversion := c.dialect.Quote(column.Name), loadConversion(&column.Type)
		// With a SET clause, 0 in an AUTO_INCREMENT column takes the next number unless the clause assigns it.
		if hasSet && column.Identity {
			conversion = "%s"
		}
		if conversion == "" {
			fields = append(fields, name)
			continue
		}
		variable := fmt.Sprintf("@v%d", i)
		fields = append(fields, variable)
		set = append(set, name+" = "+fmt.Sprintf(conversion, variable))
	}
	sql := "LOAD DATA LOCAL INFILE 'Reader::" + reader + "' INTO TABLE " + c.dialect.Table(into.Name) + " CHARACTER SET binary (" + strings.Join(fields, ", ") + ")"
	if len(set) > 0 {
		sql += " SET " + strings.Join(set, ", ")
	}
	return sql
}

// loadConversion returns the format of the expression that makes a value of type t from a field's bytes, if it needs one.
func loadConversion(t *schema.Type) string {
	switch {
	case t.Native.Name == "bit" || t.Native.Name == "year":
		return "CAST(%s AS UNSIGNED)"
	case t.Kind == schema.UUID || t.IsText() && legacyCharset(t) == "" && !strings.HasPrefix(t.Native.Charset, "utf8"):
		return "CONVERT(%s USING utf8mb4)"
	}
	return ""
}

// refuseWarnings refuses what the last statement only warned of. LOAD DATA LOCAL
// cuts values and skips rows whatever the mode, and some cuts are always only notes.
func (c *conn) refuseWarnings(ctx context.Context, rowsBefore int64) error {
	// The count includes the warnings that max_error_count leaves out of the list.
	warningCount := ""
	err := c.each(ctx, "SHOW COUNT(*) WARNINGS", func(row []string) { warningCount = row[0] })
	if err != nil || warningCount == "0" {
		return err
	}
	var refused error = engine.Rejection("", "", "the server would change a value; set max_error_count above 0 to see which", 0)
	err = c.each(ctx, "SHOW WARNINGS LIMIT 1", func(row []string) { refused = rejection(row[2], rowsBefore) })
	return cmp.Or(err, refused)
}
