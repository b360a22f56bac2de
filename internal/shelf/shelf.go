// Package shelf keeps what is too much for memory in encrypted temporary files: values, batches and hashes.
package shelf

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/synch4go/synch/schema"
)

// Shelf is a temporary file for what is too much to hold in memory. It is encrypted
// under a key that is never written beside it. One goroutine writes, and any may read.
type Shelf struct {
	file     *os.File
	block    cipher.Block
	end      int64
	unlinked bool
	// key is set if the shelf is shared.
	key []byte
}

// New starts a shelf in dir, or for "" among the system's temporary files.
func New(dir string) (*Shelf, error) {
	s, err := NewShared(dir)
	if err == nil {
		// Where an open file can be unlinked, not even a crash leaves it behind.
		s.key, s.unlinked = nil, os.Remove(s.file.Name()) == nil
	}
	return s, err
}

// NewShared starts a shelf whose LOBs another process can [Reopen] after a [Shelf.Sync]. Its file stays when it is closed.
func NewShared(dir string) (s *Shelf, err error) {
	s = &Shelf{key: make([]byte, 32)}
	_, _ = rand.Read(s.key) // it never fails
	if s.block, err = aes.NewCipher(s.key); err != nil {
		return nil, err
	}
	if s.file, err = os.CreateTemp(dir, "synch-shelf-"); err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	return s, nil
}

// Sync lets other machines see what is on the shelf.
func (s *Shelf) Sync() error { return s.file.Sync() }

// Reopen makes a LOB from another process's shared shelf readable here.
func Reopen(lob *schema.LOB) {
	lob.Open = func() (io.ReadCloser, error) {
		block, err := aes.NewCipher(lob.Shelved.Key)
		if err != nil {
			return nil, err
		}
		file, err := os.Open(lob.Shelved.File)
		return struct {
			io.Reader
			io.Closer
		}{decrypted(block, file, lob.Shelved.Start, lob.Size), file}, err
	}
}

func keystream(block cipher.Block, start int64) cipher.Stream {
	var counter [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[:], uint64(start))
	return cipher.NewCTR(block, counter[:])
}

func decrypted(block cipher.Block, file io.ReaderAt, start, size int64) io.Reader {
	return cipher.StreamReader{S: keystream(block, start), R: io.NewSectionReader(file, start, size)}
}

// Close removes the file, unless it is shared.
func (s *Shelf) Close() {
	if _ = s.file.Close(); !s.unlinked && s.key == nil {
		_ = os.Remove(s.file.Name())
	}
}

// put appends what write writes, and returns a LOB that lacks only its digest.
func (s *Shelf) put(write func(io.Writer) error) (*schema.LOB, error) {
	start := s.end
	err := write(cipher.StreamWriter{S: keystream(s.block, start), W: s.file})
	if err == nil {
		s.end, err = s.file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return nil, fmt.Errorf("writing a temporary file: %w", err)
	}
	size := s.end - start
	lob := &schema.LOB{Size: size, Open: func() (io.ReadCloser, error) { return io.NopCloser(decrypted(s.block, s.file, start, size)), nil }}
	if s.key != nil {
		lob.Shelved = &schema.Shelving{File: s.file.Name(), Key: s.key, Start: start}
	}
	return lob, nil
}

// Put returns a copy of some bytes, which has no digest, and is good until the shelf is closed.
func (s *Shelf) Put(content []byte) (*schema.LOB, error) {
	return s.put(func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Keep returns a copy of a LOB, which is good until the shelf is closed.
func (s *Shelf) Keep(lob *schema.LOB) (*schema.LOB, error) {
	kept, err := s.put(lob.CopyTo)
	if err == nil {
		kept.Text, kept.Digest = lob.Text, lob.Digest
	}
	return kept, err
}
