package oracle

import (
	"testing"

	"github.com/synch4go/synch/internal/testsplit"
)

func FuzzSplit(f *testing.F) {
	f.Add("-- a\nSELECT q'[;]' FROM dual;\nBEGIN NULL; END;\n/\nCOMMIT")
	f.Fuzz(func(t *testing.T, script string) { testsplit.InOrder(t, script, new(conn).Split(script)) })
}
