package postgres

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/iotest"

	"github.com/synch4go/synch/schema"
)

func FuzzNumeric(f *testing.F) {
	f.Add("-12345.678900", int64(-1250), uint8(2))
	f.Add("0e1", int64(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, word int64, scale uint8) {
		const lengthSize = 4
		var v schema.Vector
		v.Reset(schema.Type{Kind: schema.Decimal})
		if value, misfit := v.Type.Parse([]byte(text)); misfit == schema.Fits && value.Mark == schema.Typed && len(value.Bytes) < 16_000 {
			if appendNumeric(&v, appendDecimalField(nil, value.Bytes)[lengthSize:], nil); !bytes.Equal(v.Bytes(0), value.Bytes) {
				t.Errorf("%s comes back as %s", value.Bytes, v.Bytes(0))
			}
		}
		v.Reset(schema.Type{Kind: schema.Decimal, Precision: schema.WordDigits, Scale: int(scale) % (schema.WordDigits + 1)})
		word %= schema.Pow10[schema.WordDigits]
		if appendNumeric(&v, appendScaledField(nil, word, v.Type.Scale)[lengthSize:], nil); v.Words[0] != word {
			t.Errorf("%d at scale %d comes back as %d", word, v.Type.Scale, v.Words[0])
		}
	})
}

// recorded is a socket that has an answer ready.
type recorded struct {
	net.Conn
	answer io.Reader
}

func (r recorded) Read(p []byte) (int, error) { return r.answer.Read(p) }

func FuzzWire(f *testing.F) {
	f.Add([]byte("d\x00\x00\x00\x06abE\x00\x00\x00\x08Mx\x00\x00Z\x00\x00\x00\x05I"))
	f.Add([]byte("N\x00\x00\x00\x00"))
	f.Add([]byte("N\xff\xff\xff\xff"))
	buffer := make([]byte, wireBuffer)
	f.Fuzz(func(t *testing.T, answer []byte) {
		w := &wire{socket: recorded{answer: iotest.OneByteReader(bytes.NewReader(answer))}, buffer: buffer}
		for {
			size, more, err := w.nextData()
			if size < 0 || !more && err == nil && !w.ready || len(w.buffer) > maxNotice+wireBuffer {
				t.Fatalf("size %d, more %t, with a buffer of %d", size, more, len(w.buffer))
			}
			if _, err := w.take(min(size, wireBuffer)); !more || err != nil {
				return
			}
		}
	})
}
