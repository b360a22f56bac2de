package testsite

import (
	"os"
	"os/exec"
	"testing"

	"github.com/synch4go/synch/callback"
	"github.com/synch4go/synch/internal/testkit"
)

// asCommand makes the test binary act as synch.
const asCommand = "SYNCH_TEST_AS_COMMAND"

// Main is the TestMain of a package that uses [Site.Command]. It is given cmd.Main, because packages that cmd imports use this one too.
func Main(m *testing.M, synch func(*callback.Registry) int) {
	_ = os.Setenv("LANGUAGE", "en") // the tests read the command's English
	if os.Getenv(asCommand) != "" {
		os.Exit(synch(nil))
	}
	m.Run()
}

// Command prepares a run of synch at the site, in a process that ends with the test.
func (s *Site) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	self, err := os.Executable()
	testkit.Must(s.t, err)
	c := exec.CommandContext(s.t.Context(), self, append([]string{"-C", s.Dir}, args...)...)
	c.Env = append(os.Environ(), asCommand+"=1")
	return c
}
