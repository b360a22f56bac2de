package bundle

import (
	"archive/zip"
	"crypto/ed25519"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"regexp"
	"slices"

	"filippo.io/age"

	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// Writer writes one file, front to back.
type Writer struct {
	// Manifest may be changed until Seal, but for its Tables and Entries.
	Manifest *Manifest

	keys      *Keys
	encrypted io.WriteCloser
	archive   *zip.Writer
	tables    map[schema.Name]int
	lobs      map[[32]byte]bool
}

// NewWriter starts a file that the addressee, and also the signer, can open.
func NewWriter(out io.Writer, m *Manifest, signer *Keys, addressee *Card) (*Writer, error) {
	recipient, err := age.ParseHybridRecipient(addressee.Recipient)
	if err != nil {
		return nil, err
	}
	encrypted, err := age.Encrypt(out, append([]age.Recipient{recipient, signer.identity.Recipient()}, signer.extra...)...)
	if err != nil {
		return nil, err
	}
	return &Writer{Manifest: m, keys: signer, encrypted: encrypted, archive: zip.NewWriter(encrypted),
		tables: map[schema.Name]int{}, lobs: map[[32]byte]bool{}}, nil
}

// Declare lists a table in the manifest, unless it is there already.
func (w *Writer) Declare(t Table) {
	if _, listed := w.tables[t.Name]; !listed {
		w.tables[t.Name] = len(w.Manifest.Tables)
		w.Manifest.Tables = append(w.Manifest.Tables, t)
	}
}

var unsafeInPath = regexp.MustCompile(`[^\pL\pN_-]+`)

// Add declares a table and writes one of its parts, with the part's LOBs.
func (w *Writer) Add(t Table, p *EncodedPart) error {
	w.Declare(t)
	place := w.tables[t.Name]
	table, part := &w.Manifest.Tables[place], p.part
	folder := unsafeInPath.ReplaceAllString(t.Name.String(), "_")
	part.Entry = fmt.Sprintf("data/%d-%.60s/%s-%06d.parquet", place+1, folder, part.Role, len(table.Parts)+1)
	if len(w.Manifest.Entries) >= maxEntries {
		return beyond(report.TooManyEntries, maxEntries)
	}
	table.Parts = append(table.Parts, part)
	w.list(part.Entry, p.content.Size, p.content.Digest)
	if err := w.store(part.Entry, p.content, p.crc); err != nil {
		return err
	}
	for _, lob := range p.lobs {
		if err := w.addLOB(lob); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) list(name string, size int64, digest [32]byte) {
	w.Manifest.Entries = append(w.Manifest.Entries, Entry{name, size, hex.EncodeToString(digest[:])})
}

func header(name string) *zip.FileHeader {
	const utf8Names, firstOfJanuary1980 = 0x800, 1<<5 | 1
	return &zip.FileHeader{Name: name, Method: zip.Store, Flags: utf8Names, ReaderVersion: 20,
		CreatorVersion: 3<<8 | 20, ExternalAttrs: 0o100644 << 16, ModifiedDate: firstOfJanuary1980} //nolint:staticcheck // CreateRaw ignores Modified
}

func (w *Writer) store(name string, content *schema.LOB, crc uint32) error {
	h := header(name)
	h.CRC32, h.CompressedSize64, h.UncompressedSize64 = crc, uint64(content.Size), uint64(content.Size)
	entry, err := w.archive.CreateRaw(h)
	if err != nil {
		return err
	}
	return content.CopyTo(entry)
}

func (w *Writer) addLOB(lob *schema.LOB) error {
	if w.lobs[lob.Digest] {
		return nil
	}
	w.lobs[lob.Digest] = true
	name := lobEntry(lob.Digest)
	w.list(name, lob.Size, lob.Digest)
	entry, err := w.archive.CreateHeader(header(name))
	if err != nil {
		return err
	}
	return lob.CopyTo(entry)
}

// Seal writes the manifest and its signature, and ends the file. It refuses a manifest that a [Reader] would.
func (w *Writer) Seal() error {
	manifest, err := json.MarshalIndent(w.Manifest, "", "\t")
	if err != nil {
		return err
	}
	if err := measure(manifest); err != nil {
		return err
	}
	if err := w.Manifest.validate(); err != nil {
		return err
	}
	signature := slices.Concat([]byte(w.keys.signing.Public().(ed25519.PublicKey)), ed25519.Sign(w.keys.signing, manifest), w.keys.carried)
	if err := w.store(signatureEntry, inMemory(signature), crc32.ChecksumIEEE(signature)); err != nil {
		return err
	}
	if err := w.store(manifestEntry, inMemory(manifest), crc32.ChecksumIEEE(manifest)); err != nil {
		return err
	}
	if err := w.archive.Close(); err != nil {
		return err
	}
	return w.encrypted.Close()
}
