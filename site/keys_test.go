package site

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/report"
)

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantCode(t *testing.T, err error, want report.Code) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && report.FaultsOf(err)[0].Code != want {
		t.Fatalf("got %v, want the code %q", err, want)
	}
}

// backedUp makes a site with one row and a feed to itself. Settings go at the top of its configuration.
func backedUp(t *testing.T, settings string) (*Site, error) {
	dir := t.TempDir()
	db := testdb.SQLiteFile(t, filepath.Join(dir, "data.db"))
	db.Exec("CREATE TABLE item (id INTEGER PRIMARY KEY); INSERT INTO item VALUES (1)")
	s := got(Init(dir, "hq", db.URL, nil))
	config := settings + "\n" + string(got(os.ReadFile(s.path(backstage.ConfigFile)))) + "[feeds.backup]\nto = ['hq']\ntables = ['*']\n"
	wantCode(t, os.WriteFile(s.path(backstage.ConfigFile), []byte(config), 0o600), "")
	return s.Reload()
}

func TestPassphrase(t *testing.T) {
	defer func(cost int) { keyring.ScryptCost = cost }(keyring.ScryptCost)
	keyring.ScryptCost = 4
	s := got(backedUp(t, ""))
	identity := got(os.ReadFile(s.path("keys/identity.txt")))
	wantCode(t, s.SetPassphrase("口令 one"), "")
	stored := bytes.NewReader(got(os.ReadFile(s.path("keys/identity.txt"))))
	if plain := got(io.ReadAll(got(age.Decrypt(stored, got(age.NewScryptIdentity("口令 one")))))); !bytes.Equal(plain, identity) {
		t.Fatal("age does not give the identity back")
	}

	s = got(Open(s.Dir, nil))
	wantCode(t, s.Unlock(), report.NoPassphrase)
	asked, answer := 0, "wrong"
	s.AskPassphrase = func() (string, error) { asked++; return answer, nil }
	got(s.Status(t.Context()))
	got(s.History(t.Context(), report.Search{}))
	got(s.Trust(false, s.CardPath()))
	got(s.Check(t.Context()))
	if !got(s.ListKeys()).Passphrase || asked != 0 {
		t.Fatalf("asked %d times before a key was needed", asked)
	}
	wantCode(t, s.Unlock(), report.WrongPassphrase)
	answer = "口令 one"
	got(s.Export(t.Context(), ExportOptions{}))

	// Another process rotates the keys. This one follows, and does not ask again.
	file := filepath.Join(t.TempDir(), "passphrase")
	wantCode(t, os.WriteFile(file, []byte(answer+"\r\n"), 0o600), "")
	t.Setenv("SYNCH_PASSPHRASE_FILE", file)
	card := got(got(Open(s.Dir, nil)).Rotate(false))
	t.Setenv("SYNCH_PASSPHRASE_FILE", "")
	again := got(s.Reload())
	got(again.Verify(t.Context(), s.path(backstage.OutboxDir)))
	if asked != 2 || again.Card.Fingerprint() != card.Fingerprint() || !got(again.ListKeys()).Passphrase {
		t.Fatalf("asked %d times, and the card is %s", asked, again.Card.Fingerprint())
	}
	wantCode(t, s.locks.holding(feedLock("backup"), func() error {
		_, err := again.Export(t.Context(), ExportOptions{})
		return err
	}), report.Locked)

	wantCode(t, again.SetPassphrase("two"), "")
	t.Setenv("SYNCH_PASSPHRASE", answer)
	wantCode(t, got(Open(s.Dir, nil)).Unlock(), report.WrongPassphrase)
	t.Setenv("SYNCH_PASSPHRASE", "two")
	wantCode(t, got(Open(s.Dir, nil)).SetPassphrase(""), "")
	if !bytes.HasSuffix(got(os.ReadFile(s.path("keys/identity.txt"))), identity) {
		t.Fatal("the first identity is not back in the clear")
	}
}

func TestRotationThatIsCutShort(t *testing.T) {
	names := []string{"identity.txt", "signing.key", "card.json"}
	for moved := -1; moved <= len(names); moved++ {
		s, twin := got(Init(t.TempDir(), "hq", "sqlite:none.db", nil)), t.TempDir()
		wantCode(t, os.CopyFS(twin, os.DirFS(s.Dir)), "")
		want, folder := got(got(Open(twin, nil)).Rotate(false)), "next"
		if moved < 0 {
			want, folder = s.Card, "next.partial"
		}
		folder = filepath.Join(s.path(keyring.Folder), folder)
		wantCode(t, os.Rename(filepath.Join(twin, keyring.Folder), folder), "")
		for _, name := range names[:max(moved, 0)] {
			wantCode(t, os.Rename(filepath.Join(folder, name), filepath.Join(s.path(keyring.Folder), name)), "")
		}
		if s = got(Open(s.Dir, nil)); s.Card.Fingerprint() != want.Fingerprint() || !got(s.Rotate(false)).Succeeds(want) {
			t.Errorf("with %d files moved, the site has other keys", moved)
		}
	}
}

func TestEditedCardIsRefused(t *testing.T) {
	s := got(Init(t.TempDir(), "hq", "sqlite:none.db", nil))
	got(s.Rotate(true))
	text, other := got(s.Rotate(false)).Text(), got(Init(t.TempDir(), "hq", "sqlite:none.db", nil)).Card
	for name, edit := range map[string]func(*bundle.Card){
		"site":      func(c *bundle.Card) { c.Site = "east" },
		"recipient": func(c *bundle.Card) { c.Recipient = other.Recipient },
		"key":       func(c *bundle.Card) { c.SigningKey = other.SigningKey },
		"stolen":    func(c *bundle.Card) { c.Former[0].Stolen = false },
		"retired":   func(c *bundle.Card) { c.Former[1].Retired++ },
		"shortened": func(c *bundle.Card) { c.Former = c.Former[1:] },
		"short key": func(c *bundle.Card) { c.Former[1].SigningKey = nil },
	} {
		card := got(bundle.ParseCard(text))
		edit(card)
		if _, err := bundle.ParseCard(card.Text()); err == nil {
			t.Errorf("%s: the card is taken", name)
		}
	}
}

func TestEscrow(t *testing.T) {
	escrow := got(age.GenerateHybridIdentity())
	classic := got(age.GenerateX25519Identity()) //nolint:staticcheck // the test needs a key that is refused
	for entry, want := range map[string]report.Code{classic.Recipient().String(): report.ClassicKey, escrow.String(): report.BadRecipient} {
		_, err := backedUp(t, "extra_recipients = ['"+entry+"']")
		if wantCode(t, err, want); strings.Contains(err.Error(), entry) {
			t.Errorf("the message quotes the key: %v", err)
		}
	}
	lost := got(backedUp(t, "extra_recipients = ['"+escrow.Recipient().String()+"']"))
	backup := got(lost.Export(t.Context(), ExportOptions{})).Files[0].Path

	// With the escrow key and the old card, a new site restores the backup.
	s := got(Init(t.TempDir(), "hq", "sqlite:"+filepath.Join(t.TempDir(), "new.db"), nil))
	path := s.path("keys/identity.txt")
	wantCode(t, errors.Join(os.WriteFile(path, append(got(os.ReadFile(path)), escrow.String()...), 0o600), s.keep(lost.Card)), "")
	if file := got(s.Import(t.Context(), ImportOptions{Paths: []string{backup}, Restore: true})).Files[0]; file.Tables[0].Inserted != 1 {
		t.Errorf("got %+v", file)
	}
}
