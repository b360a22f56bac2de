package exporter

import (
	"encoding/binary"
	"iter"
	"strings"

	"github.com/synch4go/synch/rules"
	"github.com/synch4go/synch/schema"
)

// route says who gets a row. It is stored with the row's fingerprint, so it is in
// terms of the row alone, and holds whatever the peers' settings become.
// It is a list of facts, each a kind and a text. The empty one goes to all.
type route []byte

// The kinds of fact.
const (
	hasCode   = 'c' // only for peers with this code
	noCode    = 'n' // for nobody, because the code is NULL
	wantedBy  = 'w' // only for peers with one of these codes, whose rows refer to it
	unwanted  = 'u' // for nobody, because nothing refers to it or it is gone
	ownerCode = 'o' // not for a peer that sends the rows with this code
	cameFrom  = 'f' // not for this site, whose version it is
	deletedBy = 'd' // for nobody, because this site deleted it
	writtenBy = 'h' // this site has a version of its own, which has to go if the site does not get this one
	revision  = 'r' // changes when the row, or its delete, has to be sent again
	inserted  = 'i' // changes when an import inserts the row
	formerKey = 'k' // the key is a second form, from before its type changed
)

func (r route) with(kind byte, text []byte) route {
	return append(binary.AppendUvarint(append(r, kind), uint64(len(text))), text...)
}

func (r route) facts() iter.Seq2[byte, string] {
	return func(yield func(byte, string) bool) {
		for rest := r; len(rest) > 0; {
			length, n := binary.Uvarint(rest[1:])
			end := 1 + n + int(length)
			if !yield(rest[0], string(rest[1+n:end])) {
				return
			}
			rest = rest[end:]
		}
	}
}

// fact returns the text of the first fact of a kind.
func (r route) fact(kind byte) (text string, found bool) {
	for k, text := range r.facts() {
		if k == kind {
			return text, true
		}
	}
	return "", false
}

// writers returns the sites that have a version of the row which they made themselves, and which is no longer the latest.
func (r route) writers() (sites []string) {
	for kind, text := range r.facts() {
		if kind == writtenBy {
			sites = append(sites, text)
		}
	}
	return sites
}

// hasEqualFact reports whether two routes have the same text for a kind of fact.
func (r route) hasEqualFact(other route, kind byte) bool {
	ours, _ := r.fact(kind)
	theirs, _ := other.fact(kind)
	return ours == theirs
}

// withOrigin adds what is known of a row's past. Current is the kind of fact for its origin's site, or zero if the row has changed since.
func (r route) withOrigin(o schema.Origin, current byte) route {
	if current != 0 {
		r = r.with(current, []byte(o.Site))
	}
	if o.InsertCount != 0 {
		r = r.with(inserted, binary.AppendVarint(nil, o.InsertCount))
	}
	plain := len(r)
	for site := range strings.FieldsSeq(o.Writers) {
		if current == 0 || site != o.Site {
			r = r.with(writtenBy, []byte(site))
		}
	}
	if len(r) > plain || o.Resend != 0 {
		r = r.with(revision, binary.AppendVarint(binary.AppendVarint(nil, o.Stamp), o.Resend))
	}
	return r
}

// selects reports whether a peer with these codes is to have the row.
func (r route) selects(codes rules.Codes) bool {
	asked, wanted := false, false
	for kind, text := range r.facts() {
		switch kind {
		case hasCode:
			if !codes.Covers(text) {
				return false
			}
		case wantedBy:
			asked, wanted = true, wanted || codes.Covers(text)
		case noCode, unwanted, deletedBy:
			return false
		}
	}
	return wanted || !asked
}

// own is the rule for the rows of a table that are a peer's own, and never go back to it.
type own struct {
	// Codes are the values of the site column that it owns, and Site is its name where the newer version wins.
	Codes rules.Codes
	Site  string
}

func (o own) includes(r route) bool {
	for kind, text := range r.facts() {
		if kind == ownerCode && o.Codes.Covers(text) || kind == cameFrom && text == o.Site {
			return true
		}
	}
	return false
}
