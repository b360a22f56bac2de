package fingerprint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synch4go/synch/internal/media"
)

const (
	buckets = 256
	// spillAt is how many bytes of entries are held before they go to the file.
	spillAt = 8 << 20
	// inlineUpTo keeps small sets out of files, each of which would cost a sync.
	inlineUpTo = 32 << 10
	// A stored set is its chunks, an index with the bucket, size and CRC of each, and the size and CRC of that.
	indexEntry = 1 + 4 + 4
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// ErrDamaged says that a stored set is missing or is not as it was written.
	ErrDamaged = errors.New("the stored fingerprints are missing or damaged")
)

// Ref is a stored set: the name of an immutable file, or for a small one its content.
type Ref struct {
	File   string
	Inline []byte
}

type chunk struct {
	offset int64
	size   int
	crc    uint32
}

// Set is the entries of one table, by bucket.
type Set struct {
	dir, prefix string
	pending     [buckets][]byte
	held        int
	chunks      [buckets][]chunk
	index       []byte
	written     int64
	file        *os.File
	stored      io.ReaderAt
	writeback   media.Writeback
	// keep says that the file outlives the set.
	keep bool
}

// New returns an empty set, whose file, if it needs one, is in dir and has the prefix.
func New(dir, prefix string) *Set { return &Set{dir: dir, prefix: prefix} }

// Open returns a stored set. The zero Ref is an empty one.
func Open(dir string, ref Ref) (*Set, error) {
	s, size := &Set{keep: true, stored: bytes.NewReader(ref.Inline)}, int64(len(ref.Inline))
	if ref.File != "" {
		var err error
		if s.file, err = os.Open(filepath.Join(dir, ref.File)); errors.Is(err, os.ErrNotExist) {
			return nil, ErrDamaged
		} else if err != nil {
			return nil, err
		}
		s.stored = s.file
		size, _ = s.file.Seek(0, io.SeekEnd) // a failure shows as a missing index
	} else if size == 0 {
		return s, nil
	}
	if !s.readIndex(size) {
		s.Close()
		return nil, ErrDamaged
	}
	return s, nil
}

func (s *Set) readIndex(size int64) bool {
	var tail [8]byte
	if _, err := s.stored.ReadAt(tail[:], size-8); err != nil {
		return false
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > size-8 {
		return false
	}
	index := make([]byte, length)
	if _, err := s.stored.ReadAt(index, size-8-length); err != nil || crc32.Checksum(index, castagnoli) != binary.LittleEndian.Uint32(tail[4:]) {
		return false
	}
	for entry := range slices.Chunk(index, indexEntry) {
		s.note(entry[0], int(binary.LittleEndian.Uint32(entry[1:])), binary.LittleEndian.Uint32(entry[5:]))
	}
	return s.written == size-8-length
}

func (s *Set) note(bucket byte, size int, crc uint32) {
	s.chunks[bucket] = append(s.chunks[bucket], chunk{s.written, size, crc})
	s.written += int64(size)
}

// Close removes the set's file unless it was stored.
func (s *Set) Close() {
	if s.file != nil {
		if _ = s.file.Close(); !s.keep {
			_ = os.Remove(s.file.Name()) // the next export sweeps what is left
		}
	}
}

func bucketOf(hash uint64) byte { return byte(hash >> 56) }

// Entries is some entries in stored form, ready to be added to a set at once.
// Filling one is the costly part, and any number can be filled side by side.
type Entries struct{ byBucket [buckets][]byte }

// Add adds an entry.
func (batch *Entries) Add(e *Entry) {
	bucket := &batch.byBucket[bucketOf(xxh3.Hash(e.Key))]
	*bucket = e.Append(*bucket)
}

// Take moves the entries into the set.
func (s *Set) Take(batch *Entries) error {
	for i, entries := range batch.byBucket {
		s.pending[i], s.held = append(s.pending[i], entries...), s.held+len(entries)
		batch.byBucket[i] = entries[:0]
	}
	if s.held < spillAt {
		return nil
	}
	return s.spill()
}

// Absorb adds all entries of another set.
func (s *Set) Absorb(other *Set) (err error) {
	var batch Entries
	for bucket := 0; bucket < buckets && err == nil; bucket++ {
		if batch.byBucket[bucket], err = other.bucket(nil, bucket); err == nil {
			err = s.Take(&batch)
		}
		batch.byBucket[bucket] = nil
	}
	return err
}

// put adds the entries of one bucket, which it must not have any of yet.
func (s *Set) put(bucket int, entries []byte) error {
	if s.file == nil && s.held+len(entries) <= inlineUpTo {
		s.pending[bucket], s.held = slices.Clone(entries), s.held+len(entries)
		return nil
	}
	if s.file == nil {
		if err := s.spill(); err != nil {
			return err
		}
	}
	defer s.writeback.Wrote(s.file, len(entries))
	return s.write(s.file, bucket, entries)
}

func (s *Set) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, s.prefix); err != nil {
			return err
		}
		s.stored = s.file
	}
	return s.flush(s.file)
}

func (s *Set) flush(to io.Writer) error {
	for i, entries := range s.pending {
		if err := s.write(to, i, entries); err != nil {
			return err
		}
		s.pending[i] = entries[:0]
	}
	s.held = 0
	return nil
}

func (s *Set) write(to io.Writer, bucket int, entries []byte) error {
	if len(entries) == 0 {
		return nil
	}
	crc := crc32.Checksum(entries, castagnoli)
	s.note(byte(bucket), len(entries), crc)
	s.index = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(append(s.index, byte(bucket)), uint32(len(entries))), crc)
	_, err := to.Write(entries)
	return err
}

// Store makes the set durable. It is not used afterwards, but to be closed.
func (s *Set) Store() (Ref, error) {
	trailer := func() []byte {
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(s.index, uint32(len(s.index))), crc32.Checksum(s.index, castagnoli))
	}
	if s.file == nil && s.held <= inlineUpTo {
		var content bytes.Buffer
		err := s.flush(&content)
		return Ref{Inline: append(content.Bytes(), trailer()...)}, err
	}
	if err := s.spill(); err != nil {
		return Ref{}, err
	}
	if _, err := s.file.Write(trailer()); err != nil {
		return Ref{}, err
	}
	s.keep = true
	return Ref{File: filepath.Base(s.file.Name())}, s.writeback.Sync(s.file)
}

// bucket appends the stored form of a bucket's entries to dst[:0].
func (s *Set) bucket(dst []byte, bucket int) ([]byte, error) {
	dst = dst[:0]
	for _, c := range s.chunks[bucket] {
		dst = slices.Grow(dst, c.size)[:len(dst)+c.size]
		content := dst[len(dst)-c.size:]
		if _, err := s.stored.ReadAt(content, c.offset); err != nil || crc32.Checksum(content, castagnoli) != c.crc {
			return nil, errors.Join(ErrDamaged, err)
		}
	}
	return append(dst, s.pending[bucket]...), nil
}

// Each visits every entry. An entry is good only during the call.
func (s *Set) Each(visit func(*Entry)) error {
	return s.Scan(func(e *Entry) error {
		visit(e)
		return nil
	})
}

// Scan is [Set.Each] up to the first error of visit.
func (s *Set) Scan(visit func(*Entry) error) (err error) {
	var content []byte
	var e Entry
	for bucket := range buckets {
		if content, err = s.bucket(content, bucket); err != nil {
			return err
		}
		for rest := content; len(rest) > 0; {
			rest = e.read(rest)
			if err := visit(&e); err != nil {
				return err
			}
		}
	}
	return nil
}
