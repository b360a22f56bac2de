package keyring

import (
	"sync"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/media"
	"github.com/synch4go/synch/report"
)

// ReadCard reads a card's file.
func ReadCard(path string) (*bundle.Card, error) { return new(CardCache).Read(path) }

// CardCache saves checking hundreds of cards' keys again. Each file is still read, so a change counts at once.
type CardCache struct{ byText sync.Map }

// Read reads a card's file.
func (c *CardCache) Read(path string) (*bundle.Card, error) {
	text, err := media.ReadText(path)
	if err != nil {
		return nil, report.New(report.BadCard, "path", path, "detail", media.Reason(err))
	}
	if known, ok := c.byText.Load(string(text)); ok {
		return new(known.(bundle.Card)), nil
	}
	card, err := ParseCard(path, text)
	if err == nil {
		c.byText.Store(string(text), *card)
	}
	return card, err
}

// ParseCard reads the content of a card's file, whose name is for messages.
func ParseCard(name string, content []byte) (*bundle.Card, error) {
	text, err := media.DecodeText(content)
	var card *bundle.Card
	if err == nil {
		card, err = bundle.ParseCard(text)
	}
	if err != nil {
		return nil, report.New(report.BadCard, "path", name, "detail", media.Reason(err))
	}
	return card, nil
}

// Renamed is the fault of a site whose name is not the one on its card.
func Renamed(name, former string) error {
	return report.New(report.BadSetting, "setting", "site", "detail", "it is "+name+", but this site's card says "+former+"; put that name back")
}
