package rules_test

import (
	"fmt"

	"github.com/synch4go/synch/rules"
)

func ExampleCodes_Covers() {
	codes := rules.Codes{"31*", "!3101*"}
	fmt.Println(codes.Covers("310200"), codes.Covers("310115"), codes.Covers("320000"))
	// Output: true false false
}
