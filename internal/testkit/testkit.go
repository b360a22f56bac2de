// Package testkit has the checks that tests of any package use.
package testkit

import (
	"os"
	"strings"
	"testing"
	"time"
)

// Soak says that tests are to run long, with many more cases.
var Soak = os.Getenv("SYNCH_SOAK") == "1"

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// Says fails the test unless the text has all the words.
func Says(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is not in: %s", word, text)
		}
	}
}

// Eventually fails the test unless something comes to hold within the limit.
func Eventually(t testing.TB, what string, limit time.Duration, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > limit {
			t.Fatalf("not within %s: %s", limit, what)
		}
	}
}
