package cmd_test

import (
	"bytes"
	"io"
	"strings"

	"filippo.io/age"
	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"
)

// flip changes one bit of a file. A negative offset counts from its end.
func flip(ts *testscript.TestScript, args []string) {
	content := []byte(ts.ReadFile(args[0]))
	content[(number(ts, args[1])+len(content))%len(content)] ^= 1
	write(ts, args[0], string(content))
}

// cut takes bytes off the end of a file.
func cut(ts *testscript.TestScript, args []string) {
	content := ts.ReadFile(args[0])
	write(ts, args[0], content[:len(content)-number(ts, args[1])])
}

// reseal decrypts a bundle, replaces some text by other text of its length, and encrypts it again.
func reseal(ts *testscript.TestScript, args []string) {
	identity, err := age.ParseHybridIdentity(strings.TrimSpace(ts.ReadFile(args[1])))
	ts.Check(err)
	decrypted, err := age.Decrypt(strings.NewReader(ts.ReadFile(args[0])), identity)
	ts.Check(err)
	plain, err := io.ReadAll(decrypted)
	if ts.Check(err); !bytes.Contains(plain, []byte(args[2])) || len(args[2]) != len(args[3]) {
		ts.Fatalf("the bundle lacks %q, or %q has another length", args[2], args[3])
	}
	var sealed strings.Builder
	w, err := age.Encrypt(&sealed, identity.Recipient())
	ts.Check(err)
	_, err = w.Write(bytes.ReplaceAll(plain, []byte(args[2]), []byte(args[3])))
	ts.Check(err)
	ts.Check(w.Close())
	write(ts, args[0], sealed.String())
}

// lock holds a file's lock for the rest of the story, as another run would.
func lock(ts *testscript.TestScript, args []string) {
	file := flock.New(ts.MkAbs(args[0]))
	ts.Check(file.Lock())
	ts.Defer(func() { _ = file.Unlock() })
}
