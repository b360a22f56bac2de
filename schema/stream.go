package schema

import (
	"errors"
	"iter"

	"github.com/synch4go/synch/internal/panics"
)

// Stream yields batches, and ends after an error. The consumer owns each batch
// and its buffers, may keep it or pass it to another goroutine, and calls
// Release when it is done.
type Stream = iter.Seq2[*Batch, error]

var errStopped = errors.New("the consumer stopped reading")

// Produce turns a function that emits batches into a Stream. When the consumer
// stops early, emit returns an error, which produce must return.
func Produce(produce func(emit func(*Batch) error) error) Stream {
	return func(yield func(*Batch, error) bool) {
		stopped := false
		err := produce(func(b *Batch) error {
			if b.Len() == 0 {
				b.Release()
			} else if stopped = !yield(b, nil); stopped {
				return errStopped
			}
			return nil
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}

// Each calls visit for every batch of a stream, and releases the batch afterwards.
func Each(stream Stream, visit func(*Batch) error) error {
	for b, err := range stream {
		if err != nil {
			return err
		}
		err = visit(b)
		b.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// Ahead runs a stream in its own goroutine, so that making one batch overlaps
// with using the last.
func Ahead(stream Stream) Stream {
	return func(yield func(*Batch, error) bool) {
		ready, stop := make(chan *Batch, 1), make(chan struct{})
		var failure error
		panics.Go(func() error {
			for b, err := range stream {
				if err != nil {
					return err
				}
				select {
				case ready <- b:
				case <-stop:
					b.Release()
					return nil
				}
			}
			return nil
		}, func(err error) {
			failure = err
			close(ready)
		})
		// The producer must also have ended if the consumer panics.
		defer func() {
			close(stop)
			for b := range ready {
				b.Release()
			}
		}()
		for b := range ready {
			if !yield(b, nil) {
				return
			}
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}
