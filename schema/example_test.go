package schema_test

import (
	"fmt"

	"github.com/synch4go/synch/schema"
)

func ExampleType_Parse() {
	money, _ := schema.ParseType("decimal(10,2)")
	for _, text := range []string{"1.5", "1.005"} {
		value, misfit := money.Parse([]byte(text))
		fmt.Printf("%s %q\n", money.Show(value), misfit)
	}
	// Output:
	// 1.50 ""
	// 1.01 "value.round"
}
