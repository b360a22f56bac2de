package callback_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/schema"
)

// Edit is also the way to test a row callback without a database.
func ExampleEdit() {
	table := &schema.Table{Key: []string{"id"}, Columns: []schema.Column{{Name: "id", Type: schema.Int64}, {Name: "name", Type: schema.Type{Kind: schema.Text}}}}
	tidy := func(rows *callback.Rows) error {
		for row := range rows.All() {
			if name, ok := row.Get("name"); ok {
				row.Set("name", strings.TrimSpace(name))
			} else {
				row.Drop()
			}
		}
		return nil
	}
	rows := picker.Texts(func(_ context.Context, add func(map[string]string) error) error {
		return errors.Join(add(map[string]string{"id": "1"}), add(map[string]string{"id": "2", "name": " Pudong "}))
	})
	for b, err := range rows(context.Background(), table.Columns) {
		if err != nil {
			panic(err)
		}
		err = callback.Edit(table, b, tidy)
		fmt.Println(b.Len(), b.Describe([]string{"id", "name"}, []int{0, 1}, 0), err)
	}
	// Output: 1 id=2, name='Pudong' <nil>
}

func ExampleRegistry_Validate() {
	var hooks callback.Registry
	prefixed := func(run *callback.Import, _ *schema.Table, proposed string) string {
		return run.Sender + "_" + proposed
	}
	hooks.NameTarget.Register(prefixed, "budget")
	hooks.NameTarget.Register(prefixed)
	fmt.Println(hooks.Validate())
	// Output: the NameTarget hook decides one answer, but two callbacks are registered for the same feed
}
