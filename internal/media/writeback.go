package media

import (
	"errors"
	"os"
	"sync"

	"github.com/synch4go/synch/internal/panics"
)

// syncEvery is how many bytes start a sync.
const syncEvery = 16 << 20

// Writeback sends a growing file to the device in the background, so that the last sync has little left to do.
type Writeback struct {
	unsynced int
	syncing  sync.Mutex
	err      error
}

// Wrote counts bytes that were added to the file.
func (w *Writeback) Wrote(file *os.File, n int) {
	if w.unsynced += n; w.unsynced >= syncEvery && w.syncing.TryLock() {
		w.unsynced = 0
		panics.Go(file.Sync, func(err error) {
			defer w.syncing.Unlock()
			// A failed sync is reported only once, so it must be kept.
			w.err = errors.Join(w.err, err)
		})
	}
}

// Sync makes all of the file durable.
func (w *Writeback) Sync(file *os.File) error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	return errors.Join(w.err, file.Sync())
}
