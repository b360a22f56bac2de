package shelf

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
)

// AppendFile is an encrypted temporary file that is written sequentially and read at any offset.
type AppendFile struct {
	shelf     *Shelf
	keystream cipher.Stream
}

// NewAppendFile creates one in directory, or for "" in the system's temporary directory.
func NewAppendFile(directory string) (*AppendFile, error) {
	s, err := New(directory)
	if err != nil {
		return nil, err
	}
	return &AppendFile{shelf: s, keystream: s.seekKeystream(0)}, nil
}

// Append adds content at the end. After an error the file must not be used.
func (f *AppendFile) Append(content []byte) error {
	_, err := cipher.StreamWriter{S: f.keystream, W: f.shelf.file}.Write(content)
	if err != nil {
		return fmt.Errorf("writing a temporary file: %w", err)
	}
	return nil
}

// ReadAt implements [io.ReaderAt].
func (f *AppendFile) ReadAt(buffer []byte, offset int64) (int, error) {
	count, err := f.shelf.file.ReadAt(buffer, offset)
	f.shelf.seekKeystream(offset).XORKeyStream(buffer[:count], buffer[:count])
	return count, err
}

// Close removes the file.
func (f *AppendFile) Close() { f.shelf.Close() }

// seekKeystream returns the file's one CTR keystream, from a byte offset on.
func (s *Shelf) seekKeystream(offset int64) cipher.Stream {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(s.block, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:offset%aes.BlockSize])
	return stream
}
