package server

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/keyring"
	"github.com/synch4go/synch/internal/tomledit"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/rules"
)

type peerLine struct {
	*bundle.Card
	peerSettings
}

// peerSettings are the settings that a peer's page shows.
type peerSettings struct {
	Codes rules.Peer
	// Accept is its own section, and Inherited that of its group if it has none.
	Accept, Inherited *rules.Accept
	// Groups are those of its groups that have an accept section.
	Groups []string
}

// Settings returns what the version of the form is computed from.
func (p peerSettings) Settings() peerSettings { return p }

// Form returns the rules in force or, with none, those that a form starts with.
func (p peerSettings) Form() *rules.Accept {
	return cmp.Or(p.Accept, p.Inherited, &rules.Accept{Tables: []string{"*"}})
}

// IsAccepted reports whether the rules in force accept any table.
func (p peerSettings) IsAccepted() bool {
	return len(cmp.Or(p.Accept, p.Inherited, new(rules.Accept)).Tables) > 0
}

type peersPage struct {
	Own   *bundle.Card
	Peers leaf[peerLine]
}

func lineOfPeer(r *request, card *bundle.Card) peerLine {
	line := peerLine{Card: card}
	line.Codes, line.Accept = r.site.Config.Peers[card.Site], r.site.Config.Accept[card.Site]
	line.Groups = backstage.Of(r.site).ListAcceptGroups(card.Site)
	if line.Accept == nil {
		line.Inherited, _ = r.site.Config.AcceptFrom(card.Site) // two groups' rules are none to show
	}
	return line
}

func (s *server) showPeers(r *request) error {
	cards, err := r.site.Peers()
	if err != nil {
		return err
	}
	lines := make([]peerLine, len(cards))
	for i, card := range cards {
		lines[i] = lineOfPeer(r, card)
	}
	return s.show(r, http.StatusOK, "peers", peersPage{r.site.Card, leafOf(r, lines, 50, func(line peerLine) string { return line.Site })})
}

func (s *server) ownCard(r *request) error {
	text, err := os.ReadFile(r.site.CardPath())
	if err != nil {
		text = r.site.Card.Text()
	}
	r.attach(r.site.Config.Site+".card", "application/octet-stream")
	_, _ = r.w.Write(text) // there is nobody left to tell
	return nil
}

type cardPage struct {
	Card, Known *bundle.Card
	Text        string
}

// findReplacedCard returns the trusted card that an unrelated one would replace, or nil if there is none.
// It refuses all else that synch trust refuses, such as an older card or a fork, whose keys may be stolen.
func findReplacedCard(r *request, card *bundle.Card) (*bundle.Card, error) {
	refusal := backstage.Of(r.site).CheckCard(card)
	if !report.Is(refusal, report.CardChanged) {
		return nil, refusal
	}
	cards, err := r.site.Peers()
	index := slices.IndexFunc(cards, func(known *bundle.Card) bool { return known.Site == card.Site })
	if index < 0 {
		return nil, cmp.Or(err, refusal)
	}
	return cards[index], nil
}

// addCard shows an uploaded card's fingerprint, and trusts the card when it comes back confirmed.
func (s *server) addCard(r *request) error {
	text, name := []byte(r.PostFormValue("confirmed")), "card"
	if upload, header, err := r.FormFile("card"); err == nil {
		text, _ = io.ReadAll(upload) // it is in memory
		name = header.Filename
	}
	card, err := keyring.ParseCard(name, text)
	if err != nil {
		return err
	}
	replaced, err := findReplacedCard(r, card)
	if err != nil {
		return err
	}
	if !r.has("confirmed") {
		return s.show(r, http.StatusOK, "card", cardPage{Card: card, Known: replaced, Text: string(card.Text())})
	}
	if replaced != nil && r.field("replace") != replaced.Fingerprint() {
		return report.New(report.TrustChanged, "peer", card.Site)
	}
	dir, err := os.MkdirTemp("", "synch-card-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a card is public
	if err = os.WriteFile(filepath.Join(dir, card.Site+".card"), text, 0o600); err == nil {
		_, err = r.site.Trust(replaced != nil, dir)
	}
	if err != nil {
		return err
	}
	s.Log.Info("card trusted", "peer", card.Site, "fingerprint", card.Fingerprint(), "user", r.caller.Name)
	return r.redirect("/peers/site/" + url.PathEscape(card.Site) + "?saved")
}

func peerOf(r *request) (peerLine, error) {
	cards, err := r.site.Peers()
	at := slices.IndexFunc(cards, func(card *bundle.Card) bool { return card.Site == r.PathValue("peer") })
	if at < 0 {
		return peerLine{}, cmp.Or[error](err, report.New(report.NotFound))
	}
	return lineOfPeer(r, cards[at]), nil
}

func (s *server) showPeer(r *request) error {
	peer, err := peerOf(r)
	if err != nil {
		return err
	}
	return s.show(r, http.StatusOK, "peer", peer)
}

func (s *server) proposePeer(r *request) error {
	peer, err := peerOf(r)
	if err != nil {
		return err
	}
	if err := r.checkVersion(peer.Settings()); err != nil {
		return err
	}
	return s.propose(r, edit{back: "/peers/site/" + url.PathEscape(peer.Site), apply: func(d *tomledit.Document) {
		r.putOptionalList(d, peer.Codes.Codes, "peers", peer.Site, "codes")
		r.putOptionalList(d, peer.Codes.Owns, "peers", peer.Site, "owns")
		editAccept(r, d, peer)
	}})
}

// editAccept applies the edited fields of the accept rules to the peer's own section.
func editAccept(r *request, d *tomledit.Document, peer peerLine) {
	section, shown := tomledit.Path{"accept", peer.Site}, peer.Form()
	// A section of its own replaces the group's as a whole, so it starts as a copy of that.
	inherits := peer.Inherited != nil
	editPath := func(key string) tomledit.Path {
		if inherits {
			d.Copy(tomledit.Path{"accept", peer.Groups[0]}, section)
			inherits = false
		}
		return append(slices.Clip(section), key)
	}
	if !r.has("accept") {
		switch {
		case !peer.IsAccepted():
		case len(peer.Groups) == 0:
			d.Remove(section)
		default:
			// With no section of its own, the group's rules would apply.
			tomledit.Set(d, editPath("tables"), []string{})
		}
		return
	}
	if r.isEdited("tables", formatList(shown.Tables)) || peer.Accept == nil && peer.Inherited == nil {
		tomledit.Set(d, editPath("tables"), r.list("tables"))
	}
	if r.isEdited("site_column", shown.SiteColumn) {
		put(d, r.field("site_column"), editPath("site_column")...)
	}
	fixed := !r.has("extend")
	if fixed != (shown.Schema == rules.Fixed) {
		put(d, map[bool]string{true: string(rules.Fixed)}[fixed], editPath("schema")...)
	}
	if r.has("deletes") != rules.Enabled(shown.Deletes) {
		tomledit.Set(d, editPath("deletes"), r.has("deletes"))
	}
	if r.has("scripts") != shown.Scripts {
		putFlag(d, r.has("scripts"), shown.Scripts, editPath("scripts")...)
	}
}
