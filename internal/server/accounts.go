package server

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/crypto/bcrypt"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// role is what somebody may do. Each may do all that those before it may.
type role int

const (
	anyone   role = iota
	viewer        // look
	operator      // run jobs, upload and download
	admin         // change settings, peers and accounts, and let a sender's SQL run
)

var roleNames = []string{"", "viewer", "operator", "admin"}

func (r role) String() string { return roleNames[r] }

func (r role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r *role) UnmarshalText(name []byte) error {
	if *r = role(slices.Index(roleNames, string(name))); *r < viewer {
		return report.New(report.BadRequest, "local", "a role is viewer, operator or admin")
	}
	return nil
}

// account is a person with a password, or a program with a token. Only the hash of either is kept.
type account struct {
	Name string `json:"name"`
	Role role   `json:"role"`
	Hash string `json:"hash"`
}

type directory struct {
	Users  map[string]account `json:"users"`
	Tokens map[string]account `json:"tokens"`
}

// accounts is the file with the directory. It is read for each request, so a change holds at once.
type accounts struct{ path string }

func accountsOf(siteDir string) *accounts {
	return &accounts{filepath.Join(siteDir, keyring.Folder, "accounts.json")}
}

func (a *accounts) read() (directory, error) {
	all := directory{map[string]account{}, map[string]account{}}
	text, err := robustio.ReadFile(a.path) // Windows may refuse while it is being replaced
	if errors.Is(err, os.ErrNotExist) {
		return all, nil
	} else if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil {
		return all, fmt.Errorf("reading %s: %w", a.path, err)
	}
	return all, nil
}

func (a *accounts) change(edit func(directory) error) error {
	// The command line changes them too.
	lock := flock.New(a.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // at worst it lasts as long as the process
	all, err := a.read()
	hadAdmin := all.hasAdmin()
	if err == nil {
		err = edit(all)
	}
	if err != nil {
		return err
	}
	if hadAdmin && !all.hasAdmin() {
		return report.New(report.LastAdmin)
	}
	text, _ := json.MarshalIndent(all, "", "  ") // names and hashes always marshal
	return media.WritePrivateFile(a.path, text)
}

func (d directory) hasAdmin() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(d.Users)), func(user account) bool { return user.Role == admin })
}

// IssueToken returns a new token for the site in a folder. An earlier one of that name stops working.
func IssueToken(siteDir, name, roleName string) (string, error) {
	token := newToken()
	holder := account{Name: name, Hash: hashToken(token)}
	err := accountsOf(siteDir).change(func(all directory) error {
		if _, taken := all.Users[name]; taken || !validUser(name) {
			return report.New(report.BadUserName, "value", name)
		}
		err := holder.Role.UnmarshalText([]byte(roleName))
		all.Tokens[name] = holder
		return err
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// RemoveToken ends a token of the site in a folder.
func RemoveToken(siteDir, name string) error {
	return accountsOf(siteDir).change(func(all directory) error {
		if _, exists := all.Tokens[name]; !exists {
			return report.New(report.UnknownToken, "value", name)
		}
		delete(all.Tokens, name)
		return nil
	})
}

// A token is random, so a fast hash hides it as well as a slow one.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func newToken() string { return "synch_" + rand.Text() + rand.Text() }

func (d directory) withToken(token string) account {
	hash := hashToken(token)
	for _, a := range d.Tokens {
		if a.Hash == hash {
			return a
		}
	}
	return account{}
}

const passwordCost = 11

func hashPassword(password, again string) (string, error) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), passwordCost)
	if err != nil || utf8.RuneCountInString(password) < 10 || password != again {
		return "", report.New(report.WeakPassword)
	}
	return string(hash), nil
}

// nobody is compared in place of a user who does not exist, so that the time tells nothing.
var nobody = sync.OnceValue(func() string {
	password := rand.Text()
	hash, _ := hashPassword(password, password) // it is long enough
	return hash
})

func (a account) hasPassword(password string) bool {
	return bcrypt.CompareHashAndPassword([]byte(cmp.Or(a.Hash, nobody())), []byte(password)) == nil
}

// validUser keeps the names apart that the history gives to the server's own runs.
func validUser(name string) bool {
	return bundle.ValidName(name) && name != "schedule" && name != "inbox"
}
