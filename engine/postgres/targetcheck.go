package postgres

import (
	"context"
	"slices"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/schema"
)

// Only the server knows what a type that Synch does not recognise makes of a text: a type modifier may assign an
// SRID, and an attribute of a composite may round. So it parses the texts once more, and compares the results.

// targetCheck describes a column whose type may change a value.
type targetCheck struct {
	columnIndex int
	// declaredType is the column's type in SQL.
	declaredType string
	// mayCoerce says that the type can change the text of another database's type of the same name.
	mayCoerce bool
}

// widerTypes has, for the built-in types that drop digits, times of day or zones from a text, one that keeps them.
var widerTypes = map[string]string{
	"float4[]": "numeric[]", "float8[]": "numeric[]", "date[]": "timestamptz[]", "timestamp[]": "timestamptz[]",
	"time[]": "timetz[]", "tsrange": "tstzrange",
}

// needsTargetCheck reports whether t is an extension's or a user's type, an array of money, or in widerTypes.
func needsTargetCheck(t *schema.Type) bool {
	return t.Kind == schema.Other && t.Labels == nil &&
		(t.Native.Schema != builtIn || t.Native.Name == "money" || widerTypes[t.String()] != "")
}

func (c *conn) planTargetChecks(ctx context.Context, into *schema.Table, columns []schema.Column) (checks []targetCheck, err error) {
	for i, column := range columns {
		if !needsTargetCheck(&column.Type) {
			continue
		}
		types, err := c.loadTypes(ctx)
		if err != nil {
			return nil, err
		}
		check := targetCheck{columnIndex: i}
		var typeID uint32
		err = c.queryRow(ctx, `SELECT format_type(atttypid, atttypmod), atttypid, atttypmod >= 0 FROM pg_attribute
WHERE attrelid = $1::text::regclass AND attname = $2::text`, []any{c.dialect.Table(into.Name), column.Name},
			&check.declaredType, &typeID, &check.mayCoerce)
		if err != nil {
			return nil, err
		}
		check.mayCoerce = check.mayCoerce || slices.ContainsFunc(types.listComponents(typeID), func(t pgType) bool {
			return t.modifier >= 0 || len(t.members) > 0 || t.name == schema.Name{Schema: builtIn, Table: "money"}
		})
		checks = append(checks, check)
	}
	return checks, nil
}

// buildChangeTest returns SQL that is true if the column's type changes the text called value, or "" if it cannot.
// A PostgreSQL type's own text must come back as it is. Other text may be spelled anew, but must lose nothing.
func (d dialect) buildChangeTest(check targetCheck, from, to *schema.Type) string {
	stored := buildOutputText("value::" + check.declaredType)
	isOutputText, widerType := from.Native.Engine == engineName, widerTypes[to.String()]
	switch {
	case to.Native.Schema == builtIn && widerType != "":
		if isOutputText { // [dialect.Admit] has refused the other types' arrays and ranges
			return ""
		}
		return stored + "::" + widerType + " <> value::" + widerType
	case isOutputText && (check.mayCoerce || from.Native.Name != to.Native.Name):
		return stored + " <> value"
	case check.mayCoerce:
		return stored + " <> " + buildOutputText("value::"+d.nativeName(to.Native, false))
	}
	return ""
}

// verifyColumn rejects the first row of b whose value the column's type changes.
func (c *conn) verifyColumn(ctx context.Context, check targetCheck, column schema.Column, b *schema.Batch) error {
	isChanged := c.dialect.buildChangeTest(check, &b.Columns[check.columnIndex].Type, &column.Type)
	if isChanged == "" {
		return nil
	}
	texts := &schema.Table{Name: schema.Name{Schema: temporarySchema, Table: "synch$text"},
		Columns: []schema.Column{{Name: "value", Type: textType}, {Name: "number", Type: schema.Int64}}}
	name := c.dialect.Table(texts.Name)
	_, err := c.Exec(ctx, "CREATE TEMPORARY TABLE IF NOT EXISTS "+name+" (value text, number int8) ON COMMIT DROP; TRUNCATE "+name)
	if err != nil {
		return err
	}
	numbered := schema.NewBatch(texts.Columns)
	for row := range b.Len() {
		numbered.AppendRow(b, []int{check.columnIndex}, row)
		numbered.Columns[1].AppendWord(schema.Typed, int64(row)+1)
	}
	err = c.copyBatch(ctx, texts, texts.Columns, numbered)
	if err != nil {
		return err
	}
	var changedRow *int64
	err = c.queryRow(ctx, "SELECT min(number) FROM "+name+" WHERE "+isChanged, nil, &changedRow)
	if err != nil || changedRow == nil {
		return err
	}
	return engine.Rejection("", column.Name, "the type "+check.declaredType+" would change the value", *changedRow)
}
