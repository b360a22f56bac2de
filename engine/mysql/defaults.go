package mysql

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// lossyColumn is a column whose clauses the catalog shows with a question mark, which may replace an emoji or an unmapped code.
type lossyColumn struct {
	table *schema.Table
	index int
	// clause is the part of the column's Clauses that has the question mark.
	clause string
	// isStoredDefault says that clause is a default of which the server stores the value rather than the expression.
	isStoredDefault bool
}

var (
	stringLiteral = regexp.MustCompile(`(?s)^'(?:[^'\\]|''|\\.)*'$`)
	questionMarks = regexp.MustCompile(`\?+`)
)

// isStoredDefault reports whether expr, the catalog's default of a column of type t, stands for a stored value.
func (r *catalogReader) isStoredDefault(t *schema.Type, extra, expr string) bool {
	if r.dialect.maria {
		return stringLiteral.MatchString(expr) && !strings.HasSuffix(t.Native.Name, "text")
	}
	return !strings.Contains(extra, "default_generated")
}

// readLossyClauses corrects the clauses that MODIFY repeats.
func (r *catalogReader) readLossyClauses(ctx context.Context) error {
	for _, lossy := range r.lossyColumns {
		c, read := &lossy.table.Columns[lossy.index], r.readDefinedClause
		if lossy.isStoredDefault {
			read = r.readStoredDefault
		}
		clause, err := read(ctx, lossy, c)
		// A user who cannot read the table cannot import into it either.
		if err != nil && !report.Is(err, report.NoRight) {
			return err
		}
		if clause != "" {
			c.Clauses = strings.Replace(c.Clauses, lossy.clause, clause, 1)
		}
	}
	return nil
}

// readStoredDefault returns a DEFAULT clause with the stored bytes, or "" if the catalog's will do.
func (r *catalogReader) readStoredDefault(ctx context.Context, lossy lossyColumn, c *schema.Column) (clause string, err error) {
	charset := c.Type.Native.CharsetName()
	if charset == "" {
		return "", nil
	}
	var digits string
	if r.dialect.maria {
		// Without the derived table, DEFAULT() of a NOT NULL column would be NULL.
		sql := fmt.Sprintf(`SELECT HEX(DEFAULT(t.%[1]s)) FROM (SELECT 1) x LEFT JOIN (SELECT %[1]s FROM %[2]s LIMIT 0) t ON FALSE`,
			r.dialect.Quote(c.Name), r.dialect.Table(lossy.table.Name))
		err = r.each(ctx, sql, func(row []string) { digits = row[0] })
	} else {
		digits, err = r.searchDefinition(ctx, lossy.table, c, `(?: \w+\((?:'[^']*',?)+\))?[^'\n]* DEFAULT 0x([0-9A-F]+)`)
	}
	if digits == "" {
		return "", err
	}
	return " DEFAULT _" + charset + " x'" + digits + "'", err
}

// readDefinedClause returns the clause as SHOW CREATE TABLE has it. MariaDB's catalog has question marks for an emoji in an expression.
func (r *catalogReader) readDefinedClause(ctx context.Context, lossy lossyColumn, c *schema.Column) (string, error) {
	parts := sqlgen.Map(questionMarks.Split(lossy.clause, -1), regexp.QuoteMeta)
	return r.searchDefinition(ctx, lossy.table, c, `.*?(`+strings.Join(parts, `[?\x{10000}-\x{10FFFF}]+`)+`)`)
}

// searchDefinition returns the group of pattern where that follows the name of c in SHOW CREATE TABLE, or "".
func (r *catalogReader) searchDefinition(ctx context.Context, t *schema.Table, c *schema.Column, pattern string) (group string, err error) {
	line, err := regexp.Compile(`(?m)^  ` + regexp.QuoteMeta(r.dialect.Quote(c.Name)) + pattern)
	if err != nil {
		return "", err
	}
	err = r.each(ctx, "SHOW CREATE TABLE "+r.dialect.Table(t.Name), func(row []string) {
		if match := line.FindStringSubmatch(row[1]); match != nil {
			group = match[1]
		}
	})
	return group, err
}

// decodeExpression undoes the double encoding of MySQL's catalog, which shows each byte of a default's expression as a character.
func decodeExpression(expr string) string {
	var decoded []byte
	for _, character := range expr {
		if character > unicode.MaxLatin1 {
			return expr
		}
		decoded = append(decoded, byte(character))
	}
	if !utf8.Valid(decoded) {
		return expr
	}
	return string(decoded)
}
