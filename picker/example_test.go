package picker_test

import (
	"context"
	"fmt"

	"github.com/synch4go/synch/picker"
	"github.com/synch4go/synch/schema"
)

func ExampleTexts() {
	rates := picker.Texts(func(_ context.Context, add func(map[string]string) error) error {
		return add(map[string]string{"rate": "0.17"})
	})
	columns := []schema.Column{{Name: "rate", Type: schema.Type{Kind: schema.Decimal, Precision: 5, Scale: 4}}, {Name: "note", Type: schema.Type{Kind: schema.Text}}}
	for b, err := range rates(context.Background(), columns) {
		fmt.Println(b.Describe(schema.Names(columns), []int{0, 1}, 0), err)
	}
	// Output: rate=0.1700, note=NULL <nil>
}
