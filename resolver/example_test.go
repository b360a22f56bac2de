package resolver_test

import (
	"fmt"

	"github.com/synch4go/synch/resolver"
	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

func ExampleExport() {
	table := func(name string, keys ...schema.ForeignKey) *schema.Table {
		return &schema.Table{Name: schema.Name{Table: name}, Key: []string{"id"}, Columns: []schema.Column{{Name: "id", Type: schema.Int64}}, ForeignKeys: keys}
	}
	toInvoice := schema.ForeignKey{Columns: []string{"id"}, Parent: schema.Name{Table: "invoice"}, ParentColumns: []string{"id"}}
	catalog := &schema.Catalog{Tables: []*schema.Table{table("delivery", toInvoice), table("invoice"), table("tmp_1")}}
	specs, err := resolver.Export("budget", &rules.Feed{Tables: []string{"*"}, Skip: []string{"tmp_*"}}, catalog)
	fmt.Println(specs[0].Table.Name, specs[1].Table.Name, len(specs), err)
	// Output: invoice delivery 2 <nil>
}
