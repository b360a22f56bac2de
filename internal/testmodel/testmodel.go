// Package testmodel lets model-based tests use sites and databases as their fixtures.
package testmodel

import (
	"context"
	"flag"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/synch4go/synch/internal/testkit"
)

// Trial lets the fixtures live and fail with one of rapid's cases.
type Trial struct {
	testing.TB
	Rapid *rapid.T
}

// Cleanup runs f when the case ends.
func (t Trial) Cleanup(f func()) { t.Rapid.Cleanup(f) }

// Context ends with the case.
func (t Trial) Context() context.Context { return t.Rapid.Context() }

// Fatal fails the case.
func (t Trial) Fatal(args ...any) { t.Rapid.Fatal(args...) }

// Fatalf fails the case.
func (t Trial) Fatalf(format string, args ...any) { t.Rapid.Fatalf(format, args...) }

// TempDir returns a folder that goes when the case ends.
func (t Trial) TempDir() string {
	dir, err := os.MkdirTemp("", "synch-model")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
	})
	return dir
}

// Cases has rapid run the same few cases each time, or many new ones if SYNCH_SOAK is 1. Its own flags still count.
func Cases(few, many int) {
	defaults := map[string]string{"rapid.checks": strconv.Itoa(few), "rapid.seed": "1", "rapid.nofailfile": "true", "rapid.shrinktime": "10s"}
	if testkit.Soak {
		defaults["rapid.checks"], defaults["rapid.seed"] = strconv.Itoa(many), "0"
	}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
