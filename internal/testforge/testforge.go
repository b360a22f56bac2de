// Package testforge makes the files that package bundle refuses to write: well signed, and malformed.
package testforge

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"slices"
	"testing"

	"filippo.io/age"

	"github.com/synch4go/synch/bundle"
	"github.com/synch4go/synch/internal/testkit"
)

// File is a bundle, an audit or a receipt, taken apart by its signer.
type File struct {
	Manifest *bundle.Manifest
	// Text, if set, is signed in place of Manifest.
	Text    []byte
	Entries map[string][]byte
	// Zip, if set, changes the archive before it is encrypted.
	Zip func([]byte) []byte

	signing ed25519.PrivateKey
}

// Open takes a file apart, given the contents of its signer's two key files.
func Open(t testing.TB, file, identityFile, signingFile []byte) *File {
	t.Helper()
	f := &File{Entries: map[string][]byte{}}
	block, _ := pem.Decode(signingFile)
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	testkit.Must(t, err)
	f.signing = key.(ed25519.PrivateKey)
	identities, err := age.ParseIdentities(bytes.NewReader(identityFile))
	testkit.Must(t, err)
	plain, size, err := age.DecryptReaderAt(bytes.NewReader(file), int64(len(file)), identities...)
	testkit.Must(t, err)
	archive, err := zip.NewReader(plain, size)
	testkit.Must(t, err)
	for _, entry := range archive.File {
		content, err := entry.Open()
		testkit.Must(t, err)
		f.Entries[entry.Name], err = io.ReadAll(content)
		testkit.Must(t, err)
	}
	testkit.Must(t, json.Unmarshal(f.Entries["SynchInfo.json"], &f.Manifest))
	return f
}

// Seal signs the file as it is now, and encrypts it for a site.
func (f *File) Seal(t testing.TB, to *bundle.Card) []byte {
	t.Helper()
	text, err := json.Marshal(f.Manifest)
	if testkit.Must(t, err); f.Text != nil {
		text = f.Text
	}
	f.Entries["SynchInfo.json"] = text
	f.Entries["SynchInfo.sig"] = slices.Concat([]byte(f.signing.Public().(ed25519.PublicKey)), ed25519.Sign(f.signing, text))
	var plain, sealed bytes.Buffer
	archive := zip.NewWriter(&plain)
	for name, content := range f.Entries {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		testkit.Must(t, err)
		_, err = entry.Write(content)
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	content := plain.Bytes()
	if f.Zip != nil {
		content = f.Zip(content)
	}
	recipient, err := age.ParseHybridRecipient(to.Recipient)
	testkit.Must(t, err)
	w, err := age.Encrypt(&sealed, recipient)
	testkit.Must(t, err)
	_, err = w.Write(content)
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
	return sealed.Bytes()
}
