package bundle

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/synch4go/synch/report"
)

const (
	maxRotations = 1000
	// maxCard holds a card with that many rotations.
	maxCard = 512 << 10
)

// Former is an earlier card of a site, and its word for the card that came next.
type Former struct {
	Fingerprint string            `json:"fingerprint"`
	SigningKey  ed25519.PublicKey `json:"signing_key"`
	// Retired is when it was replaced, in Unix microseconds.
	Retired int64 `json:"retired"`
	// Stolen says that nothing counts that this key, or an earlier one, has signed.
	Stolen    bool   `json:"stolen,omitempty"`
	Signature []byte `json:"signature"`
}

func (f *Former) facts() []byte {
	return fmt.Appendf(nil, "\n%s %x %d %t", f.Fingerprint, []byte(f.SigningKey), f.Retired, f.Stolen)
}

// handover is what a former key signs. No manifest starts as it does.
func (f *Former) handover(fingerprint string, key ed25519.PublicKey) []byte {
	return fmt.Appendf(nil, "synch rotation%s\n%s %x", f.facts(), fingerprint, []byte(key))
}

func (c *Card) checkRotations() error {
	fingerprint, key := c.Fingerprint(), c.SigningKey
	for _, f := range slices.Backward(c.Former) {
		if len(c.Former) > maxRotations || len(f.SigningKey) != ed25519.PublicKeySize || !ed25519.Verify(f.SigningKey, f.handover(fingerprint, key), f.Signature) {
			return errors.New("its former keys have not signed it")
		}
		fingerprint, key = f.Fingerprint, f.SigningKey
	}
	return nil
}

// Rotate makes keys to follow these, which are the site's. It returns their card, and the
// contents of their two files. The identity file given, which is that of these keys, is kept in the new one.
func (k *Keys) Rotate(site string, identityFile []byte, stolen bool) (card *Card, identity, signing []byte, err error) {
	if identity, signing, err = GenerateKeys(); err != nil {
		return nil, nil, nil, err
	}
	next, err := ParseKeys(identity, signing)
	if err != nil {
		return nil, nil, nil, err
	}
	old, card := k.Card(site), next.Card(site)
	card.Former = append(slices.Clone(old.Former), Former{Fingerprint: old.Fingerprint(), SigningKey: old.SigningKey, Retired: time.Now().UnixMicro(), Stolen: stolen})
	last := &card.Former[len(old.Former)]
	last.Signature = ed25519.Sign(k.signing, last.handover(card.Fingerprint(), card.SigningKey))
	return card, append(identity, identityFile...), signing, card.checkRotations()
}

// Succeeds reports whether the card came from old by one or more rotations.
func (c *Card) Succeeds(old *Card) bool {
	n := len(old.Former)
	return c.Site == old.Site && len(c.Former) > n && c.Former[n].Fingerprint == old.Fingerprint() && c.Former[n].SigningKey.Equal(old.SigningKey) &&
		slices.EqualFunc(c.Former[:n], old.Former, func(a, b Former) bool { return slices.Equal(a.facts(), b.facts()) })
}

func (c *Card) placeOf(key ed25519.PublicKey) int {
	return slices.IndexFunc(c.Former, func(f Former) bool { return f.SigningKey.Equal(key) })
}

// Has reports whether the site signs, or once signed, with a key.
func (c *Card) Has(key ed25519.PublicKey) bool { return c.SigningKey.Equal(key) || c.placeOf(key) >= 0 }

// Related reports whether two cards of one name have a key in common, now or formerly.
func (c *Card) Related(other *Card) bool {
	return c.Site == other.Site && (c.Has(other.SigningKey) || slices.ContainsFunc(other.Former, func(f Former) bool { return c.Has(f.SigningKey) }))
}

// signers returns the cards that vouch for a key. The card that the file carries is among them if it succeeds a trusted one.
func (trust Trust) signers(key ed25519.PublicKey, carried []byte) ([]*Card, error) {
	cards := trust(key)
	card, err := ParseCard(carried)
	if err != nil || !card.SigningKey.Equal(key) || slices.ContainsFunc(cards, card.Related) {
		return cards, nil //nolint:nilerr // most files carry no card, and one that is not valid vouches for nothing
	}
	for _, f := range card.Former {
		for _, known := range trust(f.SigningKey) {
			switch {
			case known.Site != card.Site:
			case known.Revoked:
				return []*Card{known}, nil
			case card.Succeeds(known):
				return append(cards, card), nil
			default:
				return nil, card.Fork(known)
			}
		}
	}
	return cards, nil
}

// Fork is the fault of a card that comes from the same keys as a known one, by another way.
func (c *Card) Fork(known *Card) *report.Fault {
	return report.New(report.CardForked, "peer", c.Site, "old", known.Fingerprint(), "new", c.Fingerprint())
}

// Outdated reports whether the signer has since replaced the key that signed the file.
func (r *Reader) Outdated() bool { return !r.Signer.SigningKey.Equal(r.key) }

// CheckKey refuses a file of a revoked site, and one whose key was stolen, or had been replaced when the file was written.
func (r *Reader) CheckKey() error {
	card, m := r.Signer, r.Manifest
	if card.Revoked {
		return report.New(report.Revoked, "peer", card.Site)
	} else if !r.Outdated() {
		return nil
	}
	since := card.Former[card.placeOf(r.key):]
	if slices.ContainsFunc(since, func(f Former) bool { return f.Stolen }) {
		return report.New(report.KeyStolen, "peer", card.Site)
	} else if m.Created.UnixMicro() > since[0].Retired {
		return report.New(report.KeyRetired, "peer", card.Site, "when", time.UnixMicro(since[0].Retired).UTC().Format(time.DateTime))
	}
	return nil
}
