package bundle

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"filippo.io/age"

	"github.com/synch4go/synch/report"
)

// Keys is a site's private keys.
type Keys struct {
	identity *age.HybridIdentity
	signing  ed25519.PrivateKey
	// identities has all that decrypt: the site's own, and those that it had before.
	identities []age.Identity
	former     []Former
	// carried is the card that goes with each signature, once the keys have been rotated.
	carried []byte
	extra   []age.Recipient
}

// GenerateKeys makes keys and returns them as the contents of two files: an
// age identity and a PKCS #8 Ed25519 key.
func GenerateKeys() (identityFile, signingFile []byte, err error) {
	identity, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, nil, err
	}
	_, signing, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(signing)
	return []byte(identity.String() + "\n"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

// ParseKeys reads what [GenerateKeys] returned. Its errors quote nothing of the files.
func ParseKeys(identityFile, signingFile []byte) (*Keys, error) {
	keys := new(Keys)
	if identities, err := age.ParseIdentities(bytes.NewReader(identityFile)); err == nil {
		keys.identities = identities
		keys.identity, _ = identities[0].(*age.HybridIdentity)
	}
	if keys.identity == nil {
		return nil, errors.New("identity.txt holds no age hybrid identity")
	}
	if block, _ := pem.Decode(signingFile); block != nil {
		if key, err := x509.ParsePKCS8PrivateKey(block.Bytes); err == nil {
			keys.signing, _ = key.(ed25519.PrivateKey)
		}
	}
	if keys.signing == nil {
		return nil, errors.New("signing.key holds no Ed25519 key")
	}
	return keys, nil
}

// Card returns the public card of the site that has these keys.
func (k *Keys) Card(site string) *Card {
	return &Card{Site: site, SigningKey: k.signing.Public().(ed25519.PublicKey), Recipient: k.identity.Recipient().String(), Former: k.former}
}

// Adopt tells the keys of their card's file, which knows those that came before them.
func (k *Keys) Adopt(cardFile []byte) error {
	card, err := ParseCard(cardFile)
	if err == nil {
		k.former = card.Former
	}
	if err != nil || k.Card(card.Site).Fingerprint() != card.Fingerprint() {
		return errors.New("card.json, identity.txt and signing.key do not belong together")
	}
	if len(card.Former) > 0 {
		k.carried = card.Text()
	}
	return nil
}

// Recipients is the public keys of those who may read a site's files, beside their addressees.
type Recipients []age.Recipient

// ParseRecipients reads the setting extra_recipients. Its faults quote no entry, since one may be a private key.
func ParseRecipients(list []string) (recipients Recipients, err error) {
	for i, text := range list {
		text = strings.TrimSpace(text)
		if _, err := age.ParseX25519Recipient(text); err == nil { //nolint:staticcheck // such a key is parsed only to refuse it
			return nil, report.New(report.ClassicKey, "number", report.Number(i+1))
		}
		recipient, err := age.ParseHybridRecipient(text)
		if err != nil {
			return nil, report.New(report.BadRecipient, "number", report.Number(i+1))
		}
		recipients = append(recipients, recipient)
	}
	return recipients, nil
}

// AlsoFor returns the same keys, for writing files that the extra recipients can open too.
func (k *Keys) AlsoFor(extra Recipients) *Keys {
	keys := *k
	keys.extra = extra
	return &keys
}
