package report_test

import (
	"fmt"

	"github.com/synch4go/synch/report"
)

// A callback that returns a fault chooses the exit code, and the sender reads it in the receipt.
func ExampleNew() {
	var err error = report.New(report.RuleBroken, "table", "payment", "key", "id=7", "rule", `"no payments in a closed year"`)
	fmt.Println(report.FaultsOf(err)[0].Message())
	fmt.Println("exit", report.ClassOf(err))
	// Output:
	// payment, row id=7: it does not meet the rule "no payments in a closed year".
	// exit 6
}
