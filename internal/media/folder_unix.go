//go:build unix

package media

import (
	"errors"
	"os"
	"syscall"
)

// SyncDir makes a folder's entries durable.
func SyncDir(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // some network file systems have no way to
	}
	return errors.Join(err, folder.Close())
}

// MkdirPrivate makes a folder that only its owner can enter, unless it is there.
func MkdirPrivate(dir string) error { return os.MkdirAll(dir, 0o700) }
