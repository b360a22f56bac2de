package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"
	"io"
	"sync"

	"github.com/synch4go/synch/internal/parquet"
	"github.com/synch4go/synch/schema"
)

// Values from these sizes up get a zip entry of their own. Text stays longer in
// the part because parts are compressed and entries are not.
const (
	ownEntryBinary = 64 << 10
	ownEntryText   = 1 << 20
)

// EncodedPart is a batch in the form in which any number of writers can add it.
type EncodedPart struct {
	part    Part
	file    *[]byte
	content *schema.LOB
	crc     uint32
	lobs    []*schema.LOB
	batch   *schema.Batch
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// EncodePart takes over a batch that has the role's columns, and encodes it. It
// may run on many batches at once.
func EncodePart(t *schema.Table, role Role, b *schema.Batch) (*EncodedPart, error) {
	p := &EncodedPart{part: Part{Role: role, Rows: b.Len()}, file: buffers.Get().(*[]byte), batch: b}
	for i := range b.Columns {
		separateLOBs(&b.Columns[i])
		for row, mark := range b.Columns[i].Marks {
			if mark == schema.Large {
				p.lobs = append(p.lobs, b.Columns[i].Value(row).LOB)
			}
		}
	}
	var err error
	if *p.file, p.part.Exact, err = parquet.Encode(*p.file, schema.Names(role.Columns(t)), b); err != nil {
		p.Release()
		return nil, partFault(t, err)
	}
	p.part.Unpacked = parquet.Unpacked(b)
	p.content, p.crc = inMemory(*p.file), crc32.ChecksumIEEE(*p.file)
	return p, nil
}

func inMemory(content []byte) *schema.LOB {
	return &schema.LOB{Size: int64(len(content)), Digest: sha256.Sum256(content),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }}
}

// Shelve returns a copy of the part that needs no release, and whose bytes are wherever keep puts them.
func (p *EncodedPart) Shelve(keep func(*schema.LOB) (*schema.LOB, error)) (*EncodedPart, error) {
	kept := p.Stored()
	for i, lob := range kept.LOBs {
		var err error
		if kept.LOBs[i], err = keep(lob); err != nil {
			return nil, err
		}
	}
	return kept.Encoded(), nil
}

// StoredPart is an [EncodedPart] as plain data. Its own content is the first of its LOBs.
type StoredPart struct {
	Part Part
	CRC  uint32
	LOBs []*schema.LOB
}

// Stored returns the part as plain data.
func (p *EncodedPart) Stored() StoredPart {
	return StoredPart{p.part, p.crc, append([]*schema.LOB{p.content}, p.lobs...)}
}

// Encoded returns a part that needs no release.
func (s StoredPart) Encoded() *EncodedPart {
	return &EncodedPart{part: s.Part, crc: s.CRC, content: s.LOBs[0], lobs: s.LOBs[1:]}
}

// Release frees the part and its batch.
func (p *EncodedPart) Release() {
	buffers.Put(p.file)
	p.batch.Release()
}

// separateLOBs turns the values that get an entry of their own into LOBs.
func separateLOBs(v *schema.Vector) {
	if len(v.Data) < ownEntryBinary || v.Type.InWord() {
		return
	}
	for row, word := range v.Words {
		if uint32(word) < ownEntryBinary {
			continue
		}
		value := v.Value(row)
		text := value.Mark == v.Type.MarkOfBytes(true) && len(value.Bytes) >= ownEntryText
		if text || value.Mark == v.Type.MarkOfBytes(false) {
			lob := inMemory(value.Bytes)
			lob.Text = text
			v.Set(row, schema.Value{Mark: schema.Large, LOB: lob})
		}
	}
}

func lobEntry(digest [32]byte) string { return "lob/" + hex.EncodeToString(digest[:]) }
