package file

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/synch4go/synch/internal/shelf"
)

const (
	// sharedInMemory is how much of a workbook's text is kept in memory, and maxShared how many texts it may have.
	sharedInMemory = 16 << 20
	maxShared      = 12 << 20
)

// sharedStrings holds the texts that cells refer to by number. The earlier ones go to an encrypted file as memory fills.
type sharedStrings struct {
	ends []uint32
	// recent has what follows the first spilled bytes, which are in file.
	recent  strings.Builder
	spilled int64
	file    *shelf.AppendFile
	// directory is where file is created.
	directory string
}

func (s *sharedStrings) add(text string) (err error) {
	if s.recent.Len() > sharedInMemory {
		if s.file == nil {
			s.file, err = shelf.NewAppendFile(s.directory)
			if err != nil {
				return err
			}
		}
		if err := s.file.Append([]byte(s.recent.String())); err != nil {
			return err
		}
		s.spilled += int64(s.recent.Len())
		s.recent.Reset()
	}
	s.recent.WriteString(text)
	end := s.spilled + int64(s.recent.Len())
	if end > math.MaxUint32 || len(s.ends) == maxShared {
		return errors.New("it has too much text for a workbook, and must be loaded as CSV")
	}
	s.ends = append(s.ends, uint32(end))
	return nil
}

func (s *sharedStrings) get(number string) (string, error) {
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(s.ends) {
		return "", errors.New("a cell refers to a text that the workbook does not have")
	}
	start, end := int64(0), int64(s.ends[i])
	if i > 0 {
		start = int64(s.ends[i-1])
	}
	if start >= s.spilled {
		return s.recent.String()[start-s.spilled : end-s.spilled], nil
	}
	text := make([]byte, end-start)
	_, err = s.file.ReadAt(text, start)
	return string(text), err
}

func (s *sharedStrings) Close() error {
	if s.file != nil {
		s.file.Close()
	}
	return nil
}
