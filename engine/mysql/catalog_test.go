package mysql

import (
	"testing"

	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// No server that the tests have offers a type that the engine lacks, so these are declarations of later versions.
func TestUnrecognisedTypeIsReported(t *testing.T) {
	table := &schema.Table{Name: schema.Name{Table: "item"}}
	for name, declared := range map[string]string{"id": "int(10) unsigned zerofill", "body": "xmltype"} {
		column := schema.Column{Name: name, Type: logicalType(declared, "", "")}
		column.Unrecognised = !isKnownType(&column.Type)
		table.Columns = append(table.Columns, column)
	}
	notes := resolver.ListExportNotes(&rules.Feed{}, &schema.Catalog{}, []*schema.Table{table})
	testkit.Equal(t, "the number of notes", len(notes), 1)
	testkit.Says(t, notes.Error(), "item.body", "unrecognised type xmltype")
}
