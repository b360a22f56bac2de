package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// The most characters in a comment.
const maxColumnComment, maxTableComment = 1024, 2048

// quoteComment leaves out what the catalog cannot keep.
func quoteComment(text string, most int) string {
	runes := slices.DeleteFunc([]rune(text), func(r rune) bool { return r == 0 || r > 0xffff })
	return quoteText(string(runes[:min(len(runes), most)]))
}

// columnComment returns the COMMENT clause of a column that is declared so. Only an instant's may begin with the tag.
func columnComment(c *schema.Column, declared string) string {
	text := c.Comment
	switch {
	case c.Type.Kind == schema.Instant && strings.HasPrefix(declared, "datetime"):
		text = strings.TrimSuffix(instantTag+" "+text, " ")
	case text == "":
		return ""
	case strings.HasPrefix(text, instantTag):
		text = " " + text
	}
	return " COMMENT " + quoteComment(text, maxColumnComment)
}

func (d dialect) Comment(t *schema.Table, c *schema.Column) string {
	if c != nil {
		return ""
	}
	return sqlgen.AlterTable(d, t.Name, "COMMENT "+quoteComment(t.Comment, maxTableComment))
}

func (d dialect) Stored(table *schema.Table, c *schema.Column) schema.Type {
	declared, collation, comment := d.declare(table, c), "", ""
	if at := collateClause.FindStringSubmatchIndex(declared); at != nil {
		declared, collation = declared[:at[0]], declared[at[2]:]
	}
	if c.Type.Kind == schema.Instant {
		comment = instantTag
	}
	t := logicalType(declared, collation, comment)
	if limit := textBytes[t.Native.Name]; limit > 0 {
		t.Length = int64(limit)
	}
	return t
}

// Widened keeps the column's collation, and a TIMESTAMP's way with time zones.
func (dialect) Widened(own, wide schema.Type) schema.Type {
	if own.Native.Charset != "" && wide.Native.Charset != "" {
		wide.Native.Charset = own.Native.Charset
	}
	if own.Kind == schema.Instant {
		wide.Native.Name = own.Native.Name
	}
	return wide
}

var (
	collateClause = regexp.MustCompile(` COLLATE (\w+)$`)
	currentTime   = regexp.MustCompile(`(?i)\b(DEFAULT|ON UPDATE) current_timestamp(\(\d?\))?`)
)

// Alter makes one statement of all but the foreign keys, so that it is done whole or not at all.
func (d dialect) Alter(a *sqlgen.Alteration) (ddl sqlgen.Altering) {
	t := a.Table
	var changes []string
	for _, fk := range a.DropForeignKeys {
		ddl.Unlink = append(ddl.Unlink, sqlgen.AlterTable(d, t.Name, "DROP FOREIGN KEY "+d.Quote(fk.Name)))
	}
	drop := func(what string, columns []string) {
		if changes = append(changes, "DROP "+what); needsIndex(a, columns) {
			changes = append(changes, "ADD INDEX ("+sqlgen.List(d, "", columns)+")")
		}
	}
	for _, x := range a.DropIndexes {
		drop("INDEX "+d.Quote(x.Name), x.Columns)
	}
	if a.DropKey {
		drop("PRIMARY KEY", t.Key)
	}
	for _, name := range a.DropColumns {
		changes = append(changes, "DROP COLUMN "+d.Quote(name))
	}
	for i := range a.Columns {
		changes = append(changes, "MODIFY "+d.redefine(a.Was(&a.Columns[i]), &a.Columns[i]))
	}
	if a.AddKey != nil {
		changes = append(changes, "ADD "+sqlgen.PrimaryKey(d, a.AddKey))
	}
	if changes != nil {
		ddl.Statements = []string{sqlgen.AlterTable(d, t.Name, strings.Join(changes, ", "))}
	}
	ddl.Statements = append(ddl.Statements, a.Comments(d)...)
	return ddl
}

// needsIndex reports whether an AUTO_INCREMENT or a foreign key rests on an index that goes, and on no other index or key.
func needsIndex(a *sqlgen.Alteration, columns []string) bool {
	first := columns[0]
	if slices.Index(a.AddKey, first) == 0 || slices.ContainsFunc(columns, func(name string) bool { return slices.Contains(a.DropColumns, name) }) {
		return false
	}
	isSubstitute := func(x schema.Index) bool {
		isDropped := slices.ContainsFunc(a.DropIndexes, func(dropped schema.Index) bool { return dropped.Name == x.Name })
		return !isDropped && slices.Equal(x.Columns, columns)
	}
	if slices.ContainsFunc(a.Table.Indexes, isSubstitute) {
		return false
	}
	return a.Table.Pick(columns)[0].Identity || slices.ContainsFunc(a.Table.ForeignKeys, func(fk schema.ForeignKey) bool { return fk.Columns[0] == first })
}

// redefine repeats the rest of a column's definition, which MODIFY would otherwise take away.
func (d dialect) redefine(was, c *schema.Column) string {
	declared, null, clauses := d.nativeType(&c.Type), " NULL", was.Clauses
	if c.NotNull {
		null = " NOT NULL"
	}
	if c.Type.IsMoment() {
		clauses = currentTime.ReplaceAllString(clauses, fmt.Sprintf("$1 CURRENT_TIMESTAMP(%d)", c.Type.Scale))
	}
	return d.Quote(c.Name) + " " + declared + null + columnComment(c, declared) + clauses
}
