package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/format"

	"github.com/synch4go/synch/schema"
)

// parquet-go's encodings allocate whatever their input announces, and unpack it in
// assembly that no recover guards. So the framing is checked here before they see it.

// MaxBytes limits a file, what its pages decompress to, and the values that are then in memory.
const MaxBytes = 64 << 20

const (
	// maxPageHeader also limits nesting, which the Thrift decoder follows on the stack.
	maxPageHeader = 64
	// longestDecimal is that of PostgreSQL, with its sign and its point.
	longestDecimal = 131072 + 16383 + 2
	// cellSize is a mark and a word.
	cellSize = 9
)

// ErrTooLarge says that a file passes [MaxBytes].
var ErrTooLarge = errors.New("it is too large")

// usage is what one file has taken so far. The encoder and the decoder count alike.
type usage struct{ pages, values int64 }

func (u *usage) err() error {
	if max(u.pages, u.values) > MaxBytes {
		return ErrTooLarge
	}
	return nil
}

func spanned(spans []int64) (size int64) {
	for _, span := range spans {
		size += int64(uint32(span))
	}
	return size
}

// Unpacked returns the size of a batch's cells and values, with repeats and LOBs. It is the same before and after a trip through a file.
func Unpacked(b *schema.Batch) int64 {
	size := int64(b.Len() * len(b.Columns) * cellSize)
	for i := range b.Columns {
		v := &b.Columns[i]
		if len(v.Data)+len(v.LOBs) == 0 {
			continue
		}
		varies := physical(&v.Type) == format.ByteArray
		for row, mark := range v.Marks {
			switch {
			case mark == schema.Typed && varies, mark == schema.OddText, mark == schema.OddBlob, mark == schema.EncodedText:
				size += int64(uint32(v.Words[row]))
			case mark == schema.Large:
				size += v.LOBs[v.Words[row]].Size
			}
		}
	}
	return size
}

// cursor reads framing. Once it has passed the end it is bad, and empty.
type cursor struct {
	rest []byte
	bad  bool
}

func (c *cursor) take(n uint64) (taken []byte) {
	if n > uint64(len(c.rest)) {
		*c = cursor{bad: true}
		return nil
	}
	taken, c.rest = c.rest[:n], c.rest[n:]
	return taken
}

func (c *cursor) number() uint64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		*c = cursor{bad: true}
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

// runsFit reports whether src is runs of at most count values, and the filling of the last group of eight.
func runsFit(src []byte, width uint64, count int) bool {
	c, room := cursor{rest: src}, uint64(count)+7
	for len(c.rest) > 0 {
		head := c.number()
		values, size := head>>1, (width+7)/8
		if head&1 == 1 && values <= room {
			values, size = values*8, values*width
		}
		if values == 0 || values > room {
			return false
		}
		room -= values
		c.take(size)
	}
	return !c.bad && width <= 32
}

// skipDeltas returns what follows just count delta-packed numbers of at most so many bits.
func skipDeltas(src []byte, bits byte, count int) (rest []byte, ok bool) {
	const blockSize, miniBlocks, perMiniBlock = 128, 4, 32
	c := cursor{rest: src}
	if c.number() != blockSize || c.number() != miniBlocks || c.number() != uint64(count) {
		return nil, false
	}
	c.number() // the first value
	for left := count - 1; left > 0 && !c.bad; {
		c.number() // the least delta
		for _, width := range c.take(miniBlocks) {
			if left <= 0 {
				break
			} else if width > bits {
				return nil, false
			}
			c.take(perMiniBlock * uint64(width) / 8)
			left -= perMiniBlock
		}
	}
	return c.rest, !c.bad
}

// readDeltas decodes count numbers from the start of src, and returns what follows them.
func readDeltas(dst []int32, src []byte, count int) ([]int32, []byte, error) {
	rest, ok := skipDeltas(src, 32, count)
	if !ok {
		return dst, nil, errShape
	}
	dst, err := deltaCodec.DecodeInt32(dst, src)
	return dst, rest, err
}

// prefixedSize returns the size of count values, of which each repeats the start of the one before.
func (d *decoder) prefixedSize(src []byte, count int) (size int64, err error) {
	if d.prefixes, src, err = readDeltas(d.prefixes, src, count); err != nil {
		return 0, err
	}
	if d.small, src, err = readDeltas(d.small, src, count); err != nil {
		return 0, err
	}
	var previous, stored int64
	for i, prefix := range d.prefixes {
		suffix := int64(d.small[i])
		if prefix < 0 || suffix < 0 || int64(prefix) > previous {
			return 0, errShape
		}
		previous = int64(prefix) + suffix
		size, stored = size+previous, stored+suffix
	}
	if stored != int64(len(src)) {
		return 0, errShape
	}
	return size, nil
}

// plainDecimal reports whether text is a decimal as a batch holds it. The engines pass that on unread.
func plainDecimal(text []byte) bool {
	digits, points := 0, 0
	for _, c := range bytes.TrimPrefix(text, []byte("-")) {
		switch {
		case c >= '0' && c <= '9':
			digits++
		case c == '.':
			points++
		default:
			return false
		}
	}
	return digits > 0 && points <= 1 && len(text) <= longestDecimal
}
