package site

import (
	"context"
	"crypto/ed25519"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/internal/state"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/resolver"
)

// revokedSuffix marks the copy of a revoked card in the peers folder. It outlasts any card that is put beside it.
const revokedSuffix = ".revoked"

// Revoke ends the trust in a peer, and in all keys that come from its card.
func (s *Site) Revoke(name string) (*Keyholder, error) {
	cards, err := s.peers()
	if err != nil {
		return nil, err
	}
	delete(cards, s.Config.Site)
	card := cards[name]
	if card == nil {
		return nil, report.New(report.NotAPeer, "peer", name, "nearest", resolver.Nearest(name, slices.Sorted(maps.Keys(cards))))
	}
	card.Revoked = true
	file := name + "." + strings.ReplaceAll(card.Fingerprint(), " ", "") + revokedSuffix
	return new(keyholder(card)), media.WriteFile(filepath.Join(s.path(peersDir), file), card.Text(), 0o644)
}

func (s *Site) revoked() (cards []*bundle.Card, err error) {
	paths, _ := filesIn(s.path(peersDir), revokedSuffix) // reading the trusted cards reports on the folder
	for _, path := range paths {
		card, err := keyring.ReadCard(path)
		if err != nil {
			return nil, err
		}
		card.Revoked, cards = true, append(cards, card)
	}
	return cards, nil
}

func (p peers) isRevoked(name string) bool { return p[name] != nil && p[name].Revoked }

// refuseRevoked returns a fault if one of the names is that of a revoked site.
func (p peers) refuseRevoked(names []string) error {
	if i := slices.IndexFunc(names, p.isRevoked); i >= 0 {
		return report.New(report.Revoked, "peer", names[i])
	}
	return nil
}

// vouching returns the trust for reading files. A card of the site's own name in the peers folder is one whose keys it lost, and vouches for its backups.
func (s *Site) vouching(cards peers) bundle.Trust {
	return func(key ed25519.PublicKey) []*bundle.Card {
		found := cards.signingWith(key)
		if len(found) == 0 {
			if lost, err := keyring.ReadCard(s.peerPath(s.Config.Site)); err == nil && lost.Has(key) {
				return []*bundle.Card{lost}
			}
		}
		return found
	}
}

// checkSigner refuses a file whose signature is good, but whose key no longer counts.
func (s *Site) checkSigner(r *bundle.Reader, cards peers) error {
	own := cards[s.Config.Site]
	switch {
	case r.Signer.Site != own.Site:
		return r.CheckKey()
	case r.Signer.Succeeds(own):
		return r.Signer.Fork(own)
	}
	return nil // a site's backups must outlast its keys
}

// meet takes the card that a file has brought, if that is a peer's next one, and returns what there is to say of the signer.
func (in *intake) meet(r *bundle.Reader) (notes report.Faults, err error) {
	card := r.Signer
	if r.Outdated() {
		return report.Faults{report.New(report.FormerKey, "peer", card.Site)}, nil
	} else if !card.Succeeds(in.cards[card.Site]) {
		return nil, nil
	}
	if !in.DryRun {
		in.trusting.Lock()
		defer in.trusting.Unlock()
		// Another run of this process may have taken a card since this one read them.
		switch kept, err := keyring.ReadCard(in.peerPath(card.Site)); {
		case err != nil || card.Succeeds(kept):
			if err := in.keep(card); err != nil {
				return nil, err
			}
		case kept.Fingerprint() != card.Fingerprint() && !kept.Succeeds(card):
			return nil, card.Fork(kept)
		}
	}
	in.cards[card.Site] = card
	return report.Faults{report.New(report.CardTaken, "peer", card.Site, "new", card.Fingerprint())}, nil
}

// sendAgain makes the next bundles for a peer cover all that it has not confirmed, since it may have lost the keys to those.
func (s *Site) sendAgain(peer string) error {
	ctx := context.Background()
	for feed := range s.Config.feedsTo(peer) {
		err := s.changeStream(ctx, bundle.Stream{Sender: s.Config.Site, Feed: feed, Receiver: peer}, func(stream *state.Stream) { stream.CoverFrom(stream.Confirmed) })
		if err != nil {
			return err
		}
	}
	return nil
}

// changeStream changes a stream that the site sends.
func (s *Site) changeStream(ctx context.Context, id bundle.Stream, change func(*state.Stream)) error {
	return s.withState(ctx, func(store *state.Store) error {
		return s.holding(ctx, store, feedLock(id.Feed), func() error {
			stream, err := store.Stream(ctx, id)
			if err != nil {
				return err
			}
			change(stream)
			return store.SaveStreams(ctx, stream)
		})
	})
}
