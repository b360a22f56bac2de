package bundle

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
)

var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_-]*$`)

// deviceName matches what Windows takes for a device, whatever follows after a dot.
var deviceName = regexp.MustCompile(`^(?i:CON|PRN|AUX|NUL|(COM|LPT)[1-9¹²³])$`)

// ValidName reports whether name can name a site or a feed. Such names become
// parts of file names and of commands that Synch suggests.
func ValidName(name string) bool {
	const maxBytes = 72 // three names and their endings make a file name, which has at most 255
	return utf8.RuneCountInString(name) <= 40 && len(name) <= maxBytes && namePattern.MatchString(name) && !deviceName.MatchString(name)
}

// Card is the public half of a site's keys.
type Card struct {
	Site       string            `json:"site"`
	SigningKey ed25519.PublicKey `json:"signing_key"`
	Recipient  string            `json:"recipient"`
	// Former has the site's earlier cards, oldest first.
	Former []Former `json:"former,omitempty"`
	// Revoked is the holder's own judgement, and never part of the file.
	Revoked bool `json:"-"`
}

// ParseCard reads a card file.
func ParseCard(text []byte) (*Card, error) {
	card := new(Card)
	if err := json.Unmarshal(text, card); err != nil {
		return nil, errors.New("it is another kind of file, or incomplete")
	}
	if !ValidName(card.Site) || len(card.SigningKey) != ed25519.PublicKeySize {
		return nil, errors.New("it lacks a site name or a signing key")
	}
	if _, err := age.ParseHybridRecipient(card.Recipient); err != nil {
		return nil, errors.New("its age recipient is incomplete or altered")
	}
	if err := card.checkRotations(); err != nil {
		return nil, err
	}
	return card, nil
}

// Text returns the content of the card's file.
func (c *Card) Text() []byte {
	text, _ := json.MarshalIndent(c, "", "  ") // strings and bytes always marshal
	return append(text, '\n')
}

// Fingerprint is a digest of the whole card, short enough to read out over the telephone.
func (c *Card) Fingerprint() string {
	content := slices.Concat([]byte(c.Site), []byte{0}, c.SigningKey, []byte(c.Recipient))
	for _, f := range c.Former {
		content = append(content, f.facts()...)
	}
	sum := sha256.Sum256(content)
	var groups []string
	for group := range slices.Chunk(sum[:16], 2) {
		groups = append(groups, fmt.Sprintf("%X", group))
	}
	return strings.Join(groups, " ")
}
