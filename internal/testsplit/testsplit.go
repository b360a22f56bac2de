// Package testsplit checks what every splitter of scripts promises.
package testsplit

import (
	"strings"
	"testing"

	"github.com/synch4go/synch/engine"
)

// InOrder fails the test unless the statements are pieces of the script, in its order.
func InOrder(t *testing.T, script string, statements []engine.Statement) {
	t.Helper()
	for _, s := range statements {
		var found bool
		if _, script, found = strings.Cut(script, s.SQL); !found || s.SQL == "" {
			t.Fatalf("%q is not the next piece of the script", s.SQL)
		}
	}
}
