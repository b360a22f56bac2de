package sqlite

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"io"
	"net/url"
	"sync"

	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
)

const (
	vfsName = "synch"
	// tempBlockSize is the unit of encryption, and SQLite's default page size.
	tempBlockSize = 4096
)

var registerVFS = sync.OnceFunc(func() { vfs.Register(vfsName, encryptingVFS{vfs.Find("")}) })

// buildURI returns the name that opens path with encrypted temporary files. An empty path is a temporary database.
func buildURI(path string) string {
	registerVFS()
	return "file:" + url.PathEscape(path) + "?vfs=" + vfsName
}

// encryptingVFS encrypts the unnamed files that SQLite creates in the system's temporary directory: staging
// tables, sort runs and statement journals. The driver's own encrypting VFS makes a system call per 512 bytes.
type encryptingVFS struct{ vfs.VFS }

func (v encryptingVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := vfsutil.WrapOpenFilename(v.VFS, name, flags)
	if err != nil || name != nil {
		return file, flags, err
	}
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	block, err := aes.NewCipher(key)
	return &encryptedFile{File: file, cipher: block}, flags, err
}

// encryptedFile stores whole blocks in AES-CTR, under a key that exists only in memory.
type encryptedFile struct {
	vfs.File
	cipher cipher.Block
	size   int64
	// nonces has the value of writeCount at each block's last write, so that no keystream is used twice.
	// It is zero for a block that was never written.
	nonces     []uint64
	writeCount uint64
	buffer     [tempBlockSize]byte
}

func (f *encryptedFile) applyKeystream(index int64) {
	var counter [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[:], f.nonces[index])
	cipher.NewCTR(f.cipher, counter[:]).XORKeyStream(f.buffer[:], f.buffer[:])
}

// loadBlock decrypts a block into the buffer.
func (f *encryptedFile) loadBlock(index int64) error {
	if index >= int64(len(f.nonces)) || f.nonces[index] == 0 {
		clear(f.buffer[:])
		return nil
	}
	if _, err := f.File.ReadAt(f.buffer[:], index*tempBlockSize); err != nil {
		return err
	}
	f.applyKeystream(index)
	return nil
}

// storeBlock encrypts the buffer and writes it.
func (f *encryptedFile) storeBlock(index int64) error {
	for int64(len(f.nonces)) <= index {
		f.nonces = append(f.nonces, 0)
	}
	f.writeCount++
	f.nonces[index] = f.writeCount
	f.applyKeystream(index)
	_, err := f.File.WriteAt(f.buffer[:], index*tempBlockSize)
	return err
}

func (f *encryptedFile) ReadAt(data []byte, offset int64) (count int, err error) {
	available := data[:max(0, min(int64(len(data)), f.size-offset))]
	for count < len(available) {
		position := offset + int64(count)
		if err := f.loadBlock(position / tempBlockSize); err != nil {
			return count, err
		}
		count += copy(available[count:], f.buffer[position%tempBlockSize:])
	}
	if count < len(data) {
		return count, io.EOF
	}
	return count, nil
}

func (f *encryptedFile) WriteAt(data []byte, offset int64) (count int, err error) {
	for count < len(data) {
		position := offset + int64(count)
		index, start := position/tempBlockSize, position%tempBlockSize
		if start > 0 || len(data)-count < tempBlockSize {
			if err := f.loadBlock(index); err != nil {
				return count, err
			}
		}
		copied := copy(f.buffer[start:], data[count:])
		if err := f.storeBlock(index); err != nil {
			return count, err
		}
		count += copied
		f.size = max(f.size, offset+int64(count))
	}
	return count, nil
}

func (f *encryptedFile) Truncate(size int64) error {
	if tail := size % tempBlockSize; tail > 0 && size < f.size {
		if _, err := f.WriteAt(make([]byte, tempBlockSize-tail), size); err != nil {
			return err
		}
	}
	blockCount := min((size+tempBlockSize-1)/tempBlockSize, int64(len(f.nonces)))
	f.size, f.nonces = size, f.nonces[:blockCount]
	return f.File.Truncate(blockCount * tempBlockSize)
}

func (f *encryptedFile) Size() (int64, error) { return f.size, nil }
