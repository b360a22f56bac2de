// Package keyring keeps a site's private keys in its keys folder, and reads cards.
package keyring

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// Folder is the name of the keys folder within a site's.
const Folder = "keys"

// The files in the keys folder. The card is there once the keys alone no longer tell it: after a rotation, or under a passphrase.
const (
	identityFile = "identity.txt"
	signingFile  = "signing.key"
	cardFile     = "card.json"
	// A change is written into draftDir, and holds from when that is renamed to nextDir.
	draftDir = "next.partial"
	nextDir  = "next"
)

// Ring is a site's keys folder. It reads the files at each use, so that nothing is signed with
// keys that another process has replaced, and unlocks them only when they have changed.
type Ring struct {
	dir string

	mu         sync.Mutex
	passphrase string
	// plain and keys are what stored gave.
	stored, plain keyFiles
	keys          *bundle.Keys
}

// Of returns the ring of the site in a folder.
func Of(siteDir string) *Ring { return &Ring{dir: filepath.Join(siteDir, Folder)} }

// Create makes a site's folder, and those of its keys that are not there.
func Create(siteDir string) error {
	dir := filepath.Join(siteDir, Folder)
	if err := os.MkdirAll(siteDir, 0o755); err != nil {
		return err
	}
	if err := media.MkdirPrivate(dir); err != nil {
		return err
	}
	identity, signing, err := bundle.GenerateKeys()
	for file, content := range map[string][]byte{identityFile: identity, signingFile: signing} {
		if path := filepath.Join(dir, file); err == nil && !media.Exists(path) {
			err = media.WriteFile(path, content, 0o600)
		}
	}
	return err
}

type keyFiles struct{ identity, signing, card string }

func (f keyFiles) locked() bool {
	return strings.HasPrefix(f.identity, bundle.AgeHeader) || strings.HasPrefix(f.signing, bundle.AgeHeader)
}

func badKeys(err error) error { return report.New(report.BadKeys, "detail", err.Error()) }

// settle moves the files of a change that holds into their places.
func (k *Ring) settle() error {
	next := filepath.Join(k.dir, nextDir)
	if !media.Exists(next) {
		return nil
	}
	for _, name := range []string{identityFile, signingFile, cardFile} {
		if err := media.Publish(filepath.Join(next, name), filepath.Join(k.dir, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(next)
}

func (k *Ring) read() (keyFiles, error) {
	err := k.settle()
	text := func(name string) string {
		content, failure := media.ReadText(filepath.Join(k.dir, name))
		if err == nil && (name != cardFile || !errors.Is(failure, os.ErrNotExist)) {
			err = failure
		}
		return string(content)
	}
	files := keyFiles{text(identityFile), text(signingFile), text(cardFile)}
	if err != nil {
		return files, badKeys(err)
	}
	return files, nil
}

// Card returns the site's card. It unlocks nothing, unless the card's file is gone.
func (k *Ring) Card(site string) (*bundle.Card, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	files, err := k.read()
	if err != nil {
		return nil, err
	}
	if !files.locked() || files.card == "" {
		if err := k.unlock(nil); err != nil {
			return nil, err
		} else if files.card == "" {
			return k.keys.Card(site), nil
		}
	}
	card, err := bundle.ParseCard([]byte(files.card))
	if err != nil {
		return nil, badKeys(errors.New(cardFile + " is damaged"))
	} else if card.Site != site {
		return nil, Renamed(site, card.Site)
	}
	return card, nil
}

// Locked reports whether the keys have a passphrase.
func (k *Ring) Locked() (bool, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	files, err := k.read()
	return files.locked(), err
}

// Keys returns the private keys. Ask, if set, is called for a passphrase that the environment does not give.
func (k *Ring) Keys(ask func() (string, error)) (*bundle.Keys, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.unlock(ask)
	return k.keys, err
}

// Rotate replaces the keys, and returns their new card. The caller holds the site's lock, and has unlocked them.
func (k *Ring) Rotate(site string, stolen bool) (*bundle.Card, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	card, identity, signing, err := k.keys.Rotate(site, []byte(k.plain.identity), stolen)
	if err != nil {
		return nil, err
	}
	return card, k.write(keyFiles{string(identity), string(signing), string(card.Text())}, k.passphrase)
}

// SetPassphrase writes the keys under a passphrase, or none, and returns their card. The caller does as for [Ring.Rotate].
func (k *Ring) SetPassphrase(site, passphrase string) (*bundle.Card, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	card := k.keys.Card(site)
	return card, k.write(keyFiles{k.plain.identity, k.plain.signing, string(card.Text())}, passphrase)
}

// unlock brings the keys up to date with the files. The caller holds the mutex.
func (k *Ring) unlock(ask func() (string, error)) error {
	stored, err := k.read()
	if err != nil || k.keys != nil && stored == k.stored {
		return err
	}
	plain := stored
	if !stored.locked() {
		k.passphrase = ""
	} else if plain, err = stored.decrypt(k.passphrase); err != nil {
		passphrase, err := Passphrase("SYNCH_PASSPHRASE", ask)
		if err != nil {
			return err
		}
		if plain, err = stored.decrypt(passphrase); err != nil {
			return err
		}
		k.passphrase = passphrase
	}
	return k.take(stored, plain)
}

func (k *Ring) take(stored, plain keyFiles) error {
	keys, err := bundle.ParseKeys([]byte(plain.identity), []byte(plain.signing))
	if err == nil && plain.card != "" {
		err = keys.Adopt([]byte(plain.card))
	}
	if err != nil {
		return badKeys(err)
	}
	k.stored, k.plain, k.keys = stored, plain, keys
	return nil
}

// write replaces all the files, or none. The caller holds the mutex and the site's lock.
func (k *Ring) write(plain keyFiles, passphrase string) (err error) {
	stored := plain
	if passphrase != "" {
		if stored, err = plain.encrypt(passphrase); err != nil {
			return err
		}
	}
	draft := filepath.Join(k.dir, draftDir)
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700)); err != nil {
		return err
	}
	for name, content := range map[string]string{identityFile: stored.identity, signingFile: stored.signing, cardFile: stored.card} {
		if err := media.WriteFile(filepath.Join(draft, name), []byte(content), 0o600); err != nil {
			return errors.Join(err, os.RemoveAll(draft))
		}
	}
	if err := media.Publish(draft, filepath.Join(k.dir, nextDir)); err != nil {
		return err
	}
	k.passphrase = passphrase
	return errors.Join(k.take(stored, plain), k.settle())
}
