// Package media puts files on disks and sticks so that they are either whole or not there,
// in volumes and with checksums and recovery data, and reads them back in spite of damage.
package media

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

const (
	draftSuffix = ".partial"
	bufferSize  = 256 << 10
)

// Draft is a file that is being written under a hidden name.
type Draft struct {
	file      *os.File
	buffer    *bufio.Writer
	size      int64
	writeback Writeback
}

// NewDraft starts a file in dir. Owner is a name that [Drafts] finds it by.
func NewDraft(dir, owner string) (*Draft, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, "."+owner+".*"+draftSuffix)
	if err != nil {
		return nil, err
	}
	return &Draft{file: file}, nil
}

// Path returns the draft's hidden name.
func (d *Draft) Path() string { return d.file.Name() }

func (d *Draft) Write(p []byte) (int, error) {
	if d.buffer == nil {
		d.buffer = bufio.NewWriterSize(d.file, bufferSize)
	}
	n, err := d.buffer.Write(p)
	d.size += int64(n)
	d.writeback.Wrote(d.file, n)
	return n, err
}

// Finish makes the draft durable, with the given permissions, and closes it.
func (d *Draft) Finish(mode os.FileMode) error {
	return errors.Join(d.close(mode), SyncDir(filepath.Dir(d.Path())))
}

func (d *Draft) close(mode os.FileMode) (err error) {
	_ = d.file.Chmod(mode) // FAT has no permissions
	if d.buffer != nil {
		err, d.buffer = d.buffer.Flush(), nil
	}
	return errors.Join(err, d.writeback.Sync(d.file), d.file.Close())
}

// Discard removes the draft.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.Path()) // a later run clears what is left
}

// Publish gives a finished draft its name.
func Publish(draft, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := rename(draft, path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// rename keeps trying for a moment on Windows, where it fails while a reader or a virus scanner has either file open.
func rename(from, to string) error {
	// Robustio would wait for a missing file too.
	if _, err := os.Lstat(from); errors.Is(err, os.ErrNotExist) {
		return err
	}
	return robustio.Rename(from, to)
}

// WriteFile writes a small file whole, or not at all.
func WriteFile(path string, content []byte, mode os.FileMode) error {
	return writeFileVia(filepath.Dir(path), path, content, mode)
}

// WritePrivateFile is [WriteFile] for a secret in a directory that others may read. Windows ignores modes, but a
// file keeps the ACL of the directory that it was created in when it is moved, so it is created in a private one.
func WritePrivateFile(path string, content []byte) error {
	temporaryDirectory := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text())
	if err := MkdirPrivate(temporaryDirectory); err != nil {
		return err
	}
	defer os.Remove(temporaryDirectory) //nolint:errcheck // it is empty
	return writeFileVia(temporaryDirectory, path, content, 0o600)
}

func writeFileVia(temporaryDirectory, path string, content []byte, mode os.FileMode) error {
	d, err := NewDraft(temporaryDirectory, filepath.Base(path))
	if err != nil {
		return err
	}
	defer d.Discard()
	if _, err := d.Write(content); err != nil {
		return err
	}
	if err := d.Finish(mode); err != nil {
		return err
	}
	return Publish(d.Path(), path)
}

// FreePath returns the path for a name in dir, numbered if a file has it.
func FreePath(dir, name, extension string) string {
	return firstFree(filepath.Join(dir, name), extension, Exists)
}

func firstFree(path, extension string, taken func(string) bool) string {
	stem := strings.TrimSuffix(path, extension)
	for n := 2; taken(path); n++ {
		path = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	return path
}

// Drafts lists an owner's drafts in dir.
func Drafts(dir, owner string) []string { return Named(dir, "."+owner+".", draftSuffix) }

// Named lists the paths in dir whose names start and end so, as far as it can be read.
func Named(dir, prefix, suffix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
