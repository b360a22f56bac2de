package site

import (
	"crypto/ed25519"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// peers has the trusted cards by site name, the site's own among them, and those of revoked sites marked as such.
type peers map[string]*bundle.Card

// checkName refuses a site whose name is not the one on the card that it handed out.
// Its peers would refuse its bundles, and it would pass over theirs.
func (s *Site) checkName() error {
	former := ""
	entries, _ := os.ReadDir(s.Dir) // with no card there is nothing to compare
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".card" {
			continue
		}
		switch card, err := keyring.ReadCard(s.path(entry.Name())); {
		case err != nil || !card.SigningKey.Equal(s.Card.SigningKey):
		case card.Site == s.Card.Site:
			return nil
		default:
			former = card.Site
		}
	}
	if former != "" {
		return keyring.Renamed(s.Card.Site, former)
	}
	return nil
}

func (s *Site) peers() (peers, error) {
	if err := s.checkName(); err != nil {
		return nil, err
	}
	paths, err := filesIn(s.path(peersDir), ".card")
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	cards := peers{}
	for _, path := range paths {
		card, err := s.cards.Read(path)
		if err != nil {
			return nil, err
		}
		if s.Config.Groups[card.Site] != nil {
			return nil, report.New(report.BadSetting, "setting", "groups."+card.Site, "detail", "a trusted site has that name; rename the group")
		}
		// A copy under another name must not bring back keys that were replaced.
		if filepath.Base(path) == card.Site+".card" || cards[card.Site] == nil {
			cards[card.Site] = card
		}
	}
	revoked, err := s.revoked()
	if err != nil {
		return nil, err
	}
	for _, card := range revoked {
		if kept := cards[card.Site]; kept == nil || kept.Related(card) {
			cards[card.Site] = card
		}
	}
	cards[s.Config.Site], err = s.ring.Card(s.Config.Site)
	return cards, err
}

func (p peers) signingWith(key ed25519.PublicKey) (cards []*bundle.Card) {
	for _, card := range p {
		if card.Has(key) {
			cards = append(cards, card)
		}
	}
	return cards
}

// filesIn lists the files of one kind in a folder.
func filesIn(dir, extension string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), extension) && !strings.HasPrefix(name, ".") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// Trusted is a card that was trusted. For the site's own card, nothing was kept.
type Trusted struct {
	Site        string `json:"site"`
	Fingerprint string `json:"fingerprint"`
	Card        string `json:"card"`
	// Rotated says that the keys that were trusted have signed these.
	Rotated bool `json:"rotated,omitempty"`
}

// Trust keeps cards among the site's peers: all those at the paths, which are files or
// folders, or none. Other keys for a known name need replace, unless the known ones have signed them.
func (s *Site) Trust(replace bool, paths ...string) (trusted []Trusted, err error) {
	s.trusting.Lock()
	defer s.trusting.Unlock()
	known, err := s.peers()
	if err != nil {
		return nil, err
	}
	revoked, err := s.revoked()
	if err != nil {
		return nil, err
	}
	files, err := gather(paths)
	if err != nil {
		return nil, err
	}
	var faults report.Faults
	cards := map[string]*bundle.Card{}
	for _, f := range files {
		if !f.outright && !strings.EqualFold(filepath.Ext(f.Path()), ".card") {
			continue
		}
		card, err := keyring.ReadCard(f.Path())
		if err == nil {
			err = s.mayTrust(card, known, revoked, cards[strings.ToLower(card.Site)], replace)
		}
		if faults.Add(report.FaultsOf(err)...); err == nil {
			rotated := known[card.Site] != nil && card.Succeeds(known[card.Site])
			cards[strings.ToLower(card.Site)], trusted = card, append(trusted, Trusted{card.Site, card.Fingerprint(), f.Path(), rotated})
		}
	}
	if len(faults) > 0 {
		return nil, faults
	} else if len(cards) == 0 {
		return nil, report.New(report.BadUsage, "detail", "Found no .card file in "+strings.Join(paths, ", "))
	}
	for _, card := range cards {
		if old := known[card.Site]; err == nil && old != nil && old.Fingerprint() != card.Fingerprint() && !card.Succeeds(old) {
			err = s.sendAgain(card.Site)
		}
		if card.Site != s.Card.Site && err == nil {
			err = s.keep(card)
		}
	}
	return trusted, err
}

func (s *Site) peerPath(name string) string { return filepath.Join(s.path(peersDir), name+".card") }

func (s *Site) keep(card *bundle.Card) error {
	return media.WriteFile(s.peerPath(card.Site), card.Text(), 0o644)
}

func (s inside) CheckCard(card *bundle.Card) error {
	known, err := s.peers()
	if err != nil {
		return err
	}
	revoked, err := s.revoked()
	if err != nil {
		return err
	}
	return s.mayTrust(card, known, revoked, nil, false)
}

// mayTrust refuses a revoked card, and one whose name is taken: by a known site, a group, or another card of the same command.
func (s *Site) mayTrust(card *bundle.Card, known peers, revoked []*bundle.Card, twin *bundle.Card, replace bool) error {
	if slices.ContainsFunc(revoked, card.Related) {
		return report.New(report.Revoked, "peer", card.Site)
	}
	clash := func(name string) error {
		return report.New(report.BadUsage, "detail", "The card is for another site that is also called "+name+"; one of the two needs another name")
	}
	if twin != nil && twin.Fingerprint() != card.Fingerprint() {
		return clash(twin.Site)
	} else if s.Config.Groups[card.Site] != nil {
		return report.New(report.BadSetting, "setting", "groups."+card.Site, "detail", "the card's site has that name; rename the group")
	}
	for name, old := range known {
		switch {
		case !strings.EqualFold(name, card.Site) || old.Fingerprint() == card.Fingerprint():
		// Names that differ only in case would share their files on Windows and on sticks.
		case name != card.Site || name == s.Config.Site:
			return clash(name)
		case replace || card.Succeeds(old):
		case old.Succeeds(card):
			return report.New(report.CardOlder, "peer", name, "old", old.Fingerprint(), "new", card.Fingerprint())
		case len(card.Former)+len(old.Former) > 0 && card.Related(old):
			return card.Fork(old)
		default:
			return report.New(report.CardChanged, "peer", name, "old", old.Fingerprint(), "new", card.Fingerprint())
		}
	}
	return nil
}

// Peers returns the cards of the other sites that are trusted, by their names.
func (s *Site) Peers() ([]*bundle.Card, error) {
	cards, err := s.peers()
	var others []*bundle.Card
	for _, name := range slices.Sorted(maps.Keys(cards)) {
		if name != s.Config.Site {
			others = append(others, cards[name])
		}
	}
	return others, err
}
