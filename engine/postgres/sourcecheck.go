package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
	"github.com/synch4go/synch/sqlgen"
)

// The source checks find the values whose text would not give the same value at a receiver. The server evaluates
// them in the query that reads the rows. A check is SQL for an index into sourceFaultCodes, or for NULL if it passes.
const (
	embeddedObject = iota
	danglingName
	lossyText
	untranslatable
)

var sourceFaultCodes = [...]report.Code{
	embeddedObject: report.EmbeddedLargeObject, danglingName: report.DanglingObjectName,
	lossyText: report.LossyTextForm, untranslatable: report.Untranslatable,
}

// buildSourceCheck returns SQL for the first check of q's columns that fails, as the column's index
// times len(sourceFaultCodes) plus the check's result. It is empty if no column needs a check.
func (c *conn) buildSourceCheck(ctx context.Context, q sqlgen.Query) (string, error) {
	var checks []string
	for i, column := range q.Columns {
		check := c.dialect.buildEncodingCheck(&column.Type, q.Exprs[i])
		if column.Type.Kind == schema.Other {
			types, err := c.loadTypes(ctx)
			if err != nil {
				return "", err
			}
			checker := typeChecker{c.dialect, types}
			check = joinChecks(check, checker.buildColumnCheck(column.Type.Native, q.Exprs[i]))
		}
		if check != "" {
			checks = append(checks, fmt.Sprintf("%d + %s", i*len(sourceFaultCodes), check))
		}
	}
	return joinChecks(checks...), nil
}

// joinChecks returns the result of the first check that fails.
func joinChecks(checks ...string) string {
	checks = slices.DeleteFunc(checks, func(check string) bool { return check == "" })
	if len(checks) == 0 {
		return ""
	}
	return "coalesce(" + strings.Join(checks, ", ") + ")"
}

func buildCheck(fails string, result int) string {
	return fmt.Sprintf("CASE WHEN %s THEN %d END", fails, result)
}

type typeChecker struct {
	dialect dialect
	types   typeTree
}

func (k typeChecker) buildColumnCheck(native schema.Native, expr string) string {
	if native.Array {
		return k.buildElementCheck(k.types.findType(native), expr)
	}
	return k.buildValueCheck(k.types.findType(native), expr)
}

func (k typeChecker) buildValueCheck(id uint32, expr string) string {
	switch t := k.types[id]; {
	case t.base != 0:
		return k.buildValueCheck(t.base, expr)
	case t.element != 0 || t.kind == multirangeKind:
		return k.buildElementCheck(cmp.Or(append(t.members, t.element)...), expr)
	case t.kind == rangeKind:
		return joinChecks(k.buildValueCheck(t.members[0], "lower("+expr+")"), k.buildValueCheck(t.members[0], "upper("+expr+")"))
	case t.kind == compositeKind:
		checks := make([]string, len(t.members))
		for i, member := range t.members {
			checks[i] = k.buildValueCheck(member, "("+expr+")."+k.dialect.Quote(t.memberNames[i]))
		}
		return joinChecks(checks...)
	case t.name == schema.Name{Schema: builtIn, Table: "oidvector"}:
		return k.buildElementCheck(k.types.findType(oidNative), expr)
	case t.name == schema.Name{Schema: builtIn, Table: "oid"}:
		return buildCheck(buildObjectExists(expr), embeddedObject)
	case t.isObjectName():
		return buildCheck(expr+`::text ~ '^[1-9]\d*$'`, danglingName)
	case t.kind == baseKind && t.name.Schema != builtIn:
		return k.buildRoundTripCheck(t, expr)
	}
	return ""
}

func (k typeChecker) buildElementCheck(element uint32, expr string) string {
	check := k.buildValueCheck(element, "synch_element")
	if check == "" {
		return ""
	}
	return "(SELECT min(" + check + ") FROM (SELECT unnest(" + expr + ") AS synch_element) synch_elements)"
}

// buildRoundTripCheck parses the text of an extension's type, and compares the binary forms or else the stored bytes.
func (k typeChecker) buildRoundTripCheck(t pgType, expr string) string {
	typeName := k.dialect.Table(t.name)
	parsed := buildOutputText(expr) + "::" + typeName
	if t.send != "" {
		return buildCheck(fmt.Sprintf("%[1]s(%[2]s) <> %[1]s(%[3]s)", t.send, expr, parsed), lossyText)
	}
	return buildCheck(fmt.Sprintf("NOT record_image_eq(ROW(%s::%s), ROW(%s))", expr, typeName, parsed), lossyText)
}

// takeCheckResults removes the last column of b, which has the results of [conn.buildSourceCheck], and returns their faults.
func (d dialect) takeCheckResults(q sqlgen.Query, b *schema.Batch) (faults report.Faults) {
	results := &b.Columns[len(q.Columns)]
	b.Columns = b.Columns[:len(q.Columns)]
	keyNames, keyIndexes := findKey(q)
	for row, mark := range results.Marks {
		if mark == schema.Null || faults.Full() {
			continue
		}
		result := int(results.Words[row])
		index := result / len(sourceFaultCodes)
		column := &q.Columns[index]
		faults.Add(newSourceFault(sourceFaultCodes[result%len(sourceFaultCodes)], q, index, b.Describe(keyNames, keyIndexes, row)).
			With("value", column.Type.Show(b.Columns[index].Value(row)), "type", column.Type.String(), "encoding", d.encoding))
	}
	return faults
}

func newSourceFault(code report.Code, q sqlgen.Query, columnIndex int, key string) *report.Fault {
	fault := report.New(code, "column", q.Columns[columnIndex].Name, "key", key)
	if q.Table != nil {
		fault.Table = q.Table.Name.String()
	}
	return fault
}

// findKey returns the columns of q that identify a row in a message: the primary key, or else the first column.
func findKey(q sqlgen.Query) (names []string, indexes []int) {
	selected := schema.Table{Columns: q.Columns}
	names = []string{q.Columns[0].Name}
	if q.Table != nil && len(q.Table.Key) > 0 && selected.Has(q.Table.Key...) {
		names = q.Table.Key
	}
	return names, selected.Positions(names)
}
