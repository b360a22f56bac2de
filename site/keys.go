package site

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// keys returns the site's private keys, with the extra recipients of its files.
func (s *Site) keys() (*bundle.Keys, error) {
	keys, err := s.ring.Keys(s.AskPassphrase)
	if err != nil {
		return nil, err
	}
	return keys.AlsoFor(s.extra), nil
}

// Unlock gets the passphrase now, if the keys have one, rather than when they are first needed.
func (s *Site) Unlock() error {
	_, err := s.keys()
	return err
}

// changeKeys lets change write the unlocked keys anew, and then brings the card to hand out up to date.
func (s *Site) changeKeys(change func() (*bundle.Card, error)) (card *bundle.Card, err error) {
	err = s.locks.holding("this site's keys", func() error {
		if err := s.checkName(); err != nil {
			return err
		}
		if err := s.Unlock(); err != nil {
			return err
		}
		if card, err = change(); err != nil {
			return err
		}
		return media.WriteFile(s.CardPath(), card.Text(), 0o644)
	})
	return card, err
}

// Rotate gives the site new keys, and returns their card, which the old ones sign. If those
// are stolen, the card tells peers to refuse all that they signed. Site.Card changes with [Site.Reload].
func (s *Site) Rotate(stolen bool) (*bundle.Card, error) {
	return s.changeKeys(func() (*bundle.Card, error) { return s.ring.Rotate(s.Config.Site, stolen) })
}

// SetPassphrase encrypts the private key files with a passphrase or, if that is empty, leaves them plain.
func (s *Site) SetPassphrase(passphrase string) error {
	_, err := s.changeKeys(func() (*bundle.Card, error) { return s.ring.SetPassphrase(s.Config.Site, passphrase) })
	return err
}

// Keyholder is a site, and how its keys stand.
type Keyholder struct {
	Site        string `json:"site"`
	Fingerprint string `json:"fingerprint"`
	Rotations   int    `json:"rotations"`
	Revoked     bool   `json:"revoked,omitempty"`
}

func keyholder(card *bundle.Card) Keyholder {
	return Keyholder{card.Site, card.Fingerprint(), len(card.Former), card.Revoked}
}

// KeyList has a site's own keys, and those of its peers.
type KeyList struct {
	Keyholder
	Passphrase      bool        `json:"passphrase"`
	ExtraRecipients int         `json:"extra_recipients"`
	Peers           []Keyholder `json:"peers"`
}

// ListKeys needs no passphrase.
func (s *Site) ListKeys() (*KeyList, error) {
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	locked, err := s.ring.Locked()
	list := &KeyList{keyholder(cards[s.Config.Site]), locked, len(s.extra), []Keyholder{}}
	delete(cards, s.Config.Site)
	for _, name := range slices.Sorted(maps.Keys(cards)) {
		list.Peers = append(list.Peers, keyholder(cards[name]))
	}
	return list, err
}

// checkPrivate names the first thing in each of the private folders that others have access to.
func (s *Site) checkPrivate() (detail string, err error) {
	if runtime.GOOS == "windows" {
		return "not checked on Windows", nil
	}
	var faults report.Faults
	for _, folder := range []string{keyring.Folder, stateDir} {
		err = cmp.Or(err, fs.WalkDir(os.DirFS(s.path(".")), folder, func(name string, _ fs.DirEntry, walkErr error) error {
			info, err := os.Stat(s.path(name))
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				faults.Add(report.New(report.NotPrivate, "path", name, "folder", folder))
				return fs.SkipAll
			} else if errors.Is(err, os.ErrNotExist) {
				return nil
			}
			return cmp.Or(walkErr, err)
		}))
	}
	return "private to their owner", cmp.Or(err, faults.Err())
}
