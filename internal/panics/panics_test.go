package panics

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func dereferenceNil() error {
	var missing *error
	return *missing
}

func TestPanicBecomesErrorWithStack(t *testing.T) {
	result := make(chan error)
	Go(dereferenceNil, func(err error) { result <- err })
	group, ctx := WithContext(t.Context())
	group.Go(dereferenceNil)
	<-ctx.Done()
	for _, err := range []error{Catch(dereferenceNil), <-result, group.Wait()} {
		recovered, ok := errors.AsType[*Error](err)
		if !ok || !strings.Contains(recovered.Value, "nil pointer") || !strings.Contains(recovered.Stack[0], "dereferenceNil") {
			t.Errorf("got %#v, expected a panic in dereferenceNil", err)
		}
	}
}

func TestEveryGoroutineStartsThroughThisPackage(t *testing.T) {
	unguarded := regexp.MustCompile(`(?m)^\s*go [\w.]+\(|sync/errgroup"|sync\.WaitGroup`)
	exempt := regexp.MustCompile(`_test\.go$|^internal/(panics|bench|conformance|test\w+)/`)
	root, fileCount := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || exempt.MatchString(path) {
			return err
		}
		fileCount++
		source, err := fs.ReadFile(root, path)
		if unguarded.Match(source) {
			t.Errorf("%s has %q; use panics.Go or panics.Group", path, unguarded.Find(source))
		}
		return err
	})
	if err != nil || fileCount == 0 {
		t.Fatalf("read %d files: %v", fileCount, err)
	}
}
