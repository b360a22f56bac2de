package sqlgen_test

import (
	"fmt"

	"github.com/synch4go/synch/sqlgen"
)

func ExampleAnd() {
	q := sqlgen.Number("COUNT(*)", "payment", "year = 2026 OR year = 2027")
	q.Where = sqlgen.And(q.Where, "amount > 0")
	fmt.Println(q.SQL())
	// Output: SELECT COUNT(*) FROM payment WHERE (year = 2026 OR year = 2027) AND (amount > 0)
}
