package bundle

import (
	"archive/zip"
	"bufio"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"

	"filippo.io/age"

	"github.com/synch4go/synch/internal/parquet"
	"github.com/synch4go/synch/report"
	"github.com/synch4go/synch/schema"
)

// AgeHeader is how every file that age has encrypted starts.
const AgeHeader = "age-encryption.org/"

// readSize is large because age decrypts whole 64 KiB chunks for every read.
const readSize = 1 << 20

// Reader reads a file whose signature is good. It is safe for concurrent use.
type Reader struct {
	Manifest *Manifest
	Signer   *Card

	key     ed25519.PublicKey
	plain   io.ReaderAt
	files   map[string]*zip.File
	entries map[string]Entry
}

// Trust returns the cards of the trusted sites that sign, or once signed, with this key.
type Trust func(ed25519.PublicKey) []*Card

func damaged(format string, args ...any) *report.Fault {
	// A detail may quote any amount of the file.
	return report.New(report.DamagedFile, "detail", fmt.Sprintf("%.300s", fmt.Sprintf(format, args...)))
}

// refusal returns the fault in err, or else says that a piece of the file is malformed.
func refusal(piece string, err error) *report.Fault {
	if fault, ok := errors.AsType[*report.Fault](err); ok {
		return fault
	}
	return damaged("%s is malformed: %v", piece, err)
}

// Open decrypts a file's manifest and checks its signature. No plaintext touches the disk.
func Open(file io.ReaderAt, size int64, keys *Keys, trust Trust) (*Reader, error) {
	plain, plainSize, err := age.DecryptReaderAt(file, size, keys.identities...)
	if _, other := errors.AsType[*age.NoIdentityMatchError](err); other {
		return nil, report.New(report.WrongKey)
	} else if err != nil {
		return nil, damaged("%v", err)
	}
	guard := &directoryGuard{ReaderAt: plain}
	archive, err := zip.NewReader(guard, plainSize)
	if guard.lifted = true; err != nil {
		return nil, refusal("its directory", err)
	}
	room := uint64(plainSize)
	r := &Reader{plain: plain, files: map[string]*zip.File{}, entries: map[string]Entry{}}
	for _, f := range archive.File {
		if r.files[f.Name] != nil || f.Method != zip.Store {
			return nil, damaged("entry %q is repeated or compressed", f.Name)
		}
		if f.CompressedSize64 > room {
			return nil, damaged("its entries overlap")
		}
		r.files[f.Name], room = f, room-f.CompressedSize64
	}
	if err := r.readManifest(trust); err != nil {
		return nil, err
	}
	for _, entry := range r.Manifest.Entries {
		if f := r.files[entry.Name]; f == nil || f.CompressedSize64 != uint64(entry.Size) {
			return nil, damaged("entry %q is missing or of another size", entry.Name)
		}
		r.entries[entry.Name] = entry
	}
	if len(r.files) != len(r.entries)+2 {
		return nil, damaged("it holds entries that its manifest does not list")
	}
	return r, nil
}

func (r *Reader) readManifest(trust Trust) error {
	const signatureSize = ed25519.PublicKeySize + ed25519.SignatureSize
	signature, err := r.read(nil, signatureEntry, signatureSize+maxCard)
	if err != nil {
		return err
	}
	if f := r.files[manifestEntry]; f != nil && f.CompressedSize64 > maxManifest {
		return beyond(report.ManifestTooLarge, maxManifest>>20)
	}
	manifest, err := r.read(nil, manifestEntry, maxManifest)
	if err != nil {
		return err
	}
	if len(signature) < signatureSize || !ed25519.Verify(signature[:ed25519.PublicKeySize], manifest, signature[ed25519.PublicKeySize:signatureSize]) {
		return report.New(report.BadSignature)
	}
	r.key = signature[:ed25519.PublicKeySize]
	cards, err := trust.signers(r.key, signature[signatureSize:])
	if err != nil {
		return err
	} else if len(cards) == 0 {
		return report.New(report.UnknownSigner)
	}
	m := new(Manifest)
	if err = measure(manifest); err == nil {
		err = json.Unmarshal(manifest, m)
	}
	if m.Format > Format {
		return report.New(report.NewerFormat, "format", report.Number(m.Format))
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return refusal("its manifest", err)
	}
	i := slices.IndexFunc(cards, func(card *Card) bool { return card.Site == m.Signer() })
	if i < 0 {
		return report.New(report.Impersonation, "signer", cards[0].Site, "claimed", m.Signer())
	}
	r.Manifest, r.Signer = m, cards[i]
	return nil
}

func (r *Reader) section(name string) (*io.SectionReader, error) {
	f := r.files[name]
	if f == nil {
		return nil, damaged("entry %q is missing", name)
	}
	offset, err := f.DataOffset()
	if err != nil {
		return nil, damaged("%v", err)
	}
	return io.NewSectionReader(r.plain, offset, int64(f.CompressedSize64)), nil
}

func (r *Reader) read(dst []byte, name string, limit int64) ([]byte, error) {
	section, err := r.section(name)
	if err != nil {
		return dst, err
	}
	if section.Size() > limit {
		return dst, damaged("entry %q is larger than %d bytes", name, limit)
	}
	dst = slices.Grow(dst[:0], int(section.Size()))[:section.Size()]
	if _, err := io.ReadFull(section, dst); err != nil {
		return dst, damaged("%v", err)
	}
	return dst, nil
}

func (r *Reader) checkHash(name string, sum []byte) error {
	if hex.EncodeToString(sum) != r.entries[name].SHA256 {
		return damaged("entry %q is not the one that was signed", name)
	}
	return nil
}

// readChecked reads a whole entry and checks it, so that the bytes parsed are the bytes hashed.
func (r *Reader) readChecked(dst []byte, name string) ([]byte, error) {
	dst, err := r.read(dst, name, parquet.MaxBytes)
	if err != nil {
		return dst, err
	}
	sum := sha256.Sum256(dst)
	return dst, r.checkHash(name, sum[:])
}

// checkedReader gives an error in place of io.EOF if the entry's hash is wrong.
type checkedReader struct {
	file *Reader
	name string
	from io.Reader
	hash hash.Hash
}

func (c *checkedReader) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.hash.Write(p[:n])
	if err == io.EOF {
		if err := c.file.checkHash(c.name, c.hash.Sum(nil)); err != nil {
			return n, err
		}
	} else if err != nil {
		return n, damaged("%v", err)
	}
	return n, err
}

func (r *Reader) stream(name string) (io.ReadCloser, error) {
	section, err := r.section(name)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(section, int(min(readSize, section.Size())))
	return io.NopCloser(&checkedReader{r, name, buffered, sha256.New()}), nil
}

// Batches reads a table's parts of one role.
func (r *Reader) Batches(t *Table, role Role) schema.Stream {
	return schema.Produce(func(emit func(*schema.Batch) error) (err error) {
		file, lob := buffers.Get().(*[]byte), buffers.Get().(*[]byte)
		defer buffers.Put(file)
		defer buffers.Put(lob)
		resolve := func(digest [32]byte, text bool) (value schema.Value, err error) {
			name := lobEntry(digest)
			if size := r.entries[name].Size; size > schema.InlineLimit {
				open := func() (io.ReadCloser, error) { return r.stream(name) }
				return schema.Value{Mark: schema.Large, LOB: &schema.LOB{Size: size, Text: text, Digest: digest, Open: open}}, nil
			}
			*lob, err = r.readChecked(*lob, name)
			return schema.BytesValue(*lob), err
		}
		for _, part := range t.Parts {
			if part.Role != role {
				continue
			}
			if *file, err = r.readChecked(*file, part.Entry); err != nil {
				return err
			}
			b := schema.NewBatch(role.Columns(&t.Table))
			if err = parquet.Decode(b, *file, part.Rows, part.Exact, resolve); err == nil {
				err = part.checkBatch(t, b)
			}
			if err != nil {
				return refusal(fmt.Sprintf("entry %q", part.Entry), partFault(&t.Table, err))
			}
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	})
}

// Verify reads every entry and checks its hash.
func (r *Reader) Verify() error {
	for _, entry := range r.Manifest.Entries {
		lob := schema.LOB{Open: func() (io.ReadCloser, error) { return r.stream(entry.Name) }}
		if err := lob.CopyTo(io.Discard); err != nil {
			return err
		}
	}
	return nil
}
