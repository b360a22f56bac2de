package media

import (
	"cmp"
	"io"
	"os"

	"github.com/synch4go/synch/report"
)

type piece interface {
	io.ReaderAt
	io.Closer
}

// openPiece is replaced by tests that need a medium with read errors.
var openPiece = func(path string) (piece, error) { return os.Open(path) }

// span reads volumes as one file. Reading where one is missing or too short is an error.
type span struct {
	pieces []piece
	// step is the size of every volume but the last.
	step, size int64
	// stored is the bytes that the volumes have between them.
	stored int64
	// err is why the first volume that has a path could not be opened.
	err error
}

// openSpan opens volumes in their order. The path of a missing one is empty.
func openSpan(paths []string) *span {
	s := &span{pieces: make([]piece, len(paths)), step: 1}
	var last int64
	for i, path := range paths {
		if last = 0; path == "" {
			continue
		}
		info, err := os.Stat(path)
		if err == nil && !info.Mode().IsRegular() {
			err = report.New(report.NotABundle) // opening a pipe would wait for ever
		}
		var file piece
		if err == nil {
			file, err = openPiece(path)
		}
		if s.err = cmp.Or(s.err, err); err == nil {
			s.pieces[i], last = file, info.Size()
			s.step, s.stored = max(s.step, last), s.stored+last
		}
	}
	s.size = s.step*int64(len(paths)-1) + last
	return s
}

// across calls do for each volume of a size that p, at an offset in the whole, lies in.
func across(step int64, p []byte, offset int64, do func(volume int64, p []byte, offset int64) (int, error)) (done int, err error) {
	for done < len(p) && err == nil {
		at := offset + int64(done)
		var n int
		n, err = do(at/step, p[done:][:min(int64(len(p)-done), step-at%step)], at%step)
		done += n
	}
	return done, err
}

func (s *span) ReadAt(p []byte, offset int64) (int, error) {
	return across(s.step, p, offset, func(volume int64, p []byte, offset int64) (int, error) {
		if volume < 0 || volume >= int64(len(s.pieces)) || s.pieces[volume] == nil {
			return 0, io.EOF
		}
		return s.pieces[volume].ReadAt(p, offset)
	})
}

func (s *span) close() {
	for _, p := range s.pieces {
		if p != nil {
			_ = p.Close() // it was only read
		}
	}
}
