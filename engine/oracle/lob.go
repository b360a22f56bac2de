package oracle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/synch4go/synch/engine"
	"github.com/synch4go/synch/engine/internal/transfer"
	"github.com/synch4go/synch/internal/shelf"
	"github.com/synch4go/synch/schema"
)

// lobBuffer is how much of a LOB crosses in one round trip. The driver asks for a quarter as many characters.
const lobBuffer = 1 << 20

// lobReader reads one LOB at a time, and checks it against its length.
type lobReader struct {
	from locator
	text bool
	// left is what is still to come, in the units of [locator.length].
	left           int64
	buffer, unread []byte
	head           bytes.Buffer
	// repertoire is set while a LOB in a non-Unicode character set is read. isSubstituted is its finding.
	repertoire    *repertoire
	isSubstituted bool
}

func (r *lobReader) append(v *schema.Vector, from locator) (err error) {
	r.from, r.text, r.unread = from, v.Type.IsText(), nil
	if r.left, err = from.length(); err != nil {
		return err
	}
	r.head.Reset()
	if _, err := r.head.ReadFrom(io.LimitReader(r, schema.InlineLimit+1)); err != nil {
		return err
	}
	if r.head.Len() <= schema.InlineLimit {
		return transfer.AppendBytes(v, r.head.Bytes(), r.text)
	}
	value, err := shelf.Spool(io.MultiReader(&r.head, r), shelf.UnknownSize, r.text)
	v.Append(value)
	return err
}

func (r *lobReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.left == 0 {
			return 0, io.EOF
		}
		if err := r.fill(); err != nil {
			return 0, err
		}
		r.isSubstituted = r.isSubstituted || r.repertoire != nil && r.repertoire.isSubstituted(string(r.unread))
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *lobReader) fill() error {
	if r.buffer == nil {
		r.buffer = make([]byte, lobBuffer)
	}
	n, err := r.from.Read(r.buffer)
	if r.unread = r.buffer[:n]; r.text {
		n = utf16Len(r.unread)
	}
	switch r.left -= int64(n); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case r.left == 0 || r.left > 0 && (n > 0 || err == nil):
		return nil
	// The driver takes U+FFFD at the end of a piece for a broken character, and leaves it to the next
	// piece. When a piece has nothing else, it reports the end. So these are what is missing.
	case r.text && r.left > 0 && r.left <= lobBuffer/4:
		r.unread, r.left = bytes.Repeat([]byte(string(utf8.RuneError)), int(r.left)), 0
		return nil
	}
	return errors.New("the driver read a LOB of another length than the server reported")
}

// pieceSize is how many bytes one run of a block appends. As UTF-16 they still fit a PL/SQL variable.
const pieceSize = 16000

// appendBlock returns the block that adds a piece to a LOB. Text is sent as the bytes of its UTF-8. The
// driver's own LOB writer counts bytes where Oracle counts characters, and knows no national character set.
func (d dialect) appendBlock(t *schema.Table, c *schema.Column) string {
	piece := "TO_BLOB(synch$piece)"
	if f := formOf(&c.Type); f.national {
		piece = "TO_NCLOB(" + fmt.Sprintf(rawToNational, "synch$piece") + ")"
	} else if f.kind == schema.Text {
		piece = "TO_CLOB(UTL_I18N.RAW_TO_CHAR(synch$piece, '" + fullUTF8 + "'))"
	}
	return fmt.Sprintf(`DECLARE synch$piece RAW(%d) := :1; synch$lob %s;
BEGIN SELECT %s INTO synch$lob FROM %s WHERE ROWID = CHARTOROWID(:2) FOR UPDATE; DBMS_LOB.APPEND(synch$lob, %s); END;`,
		pieceSize, spell(c.Type.Native), d.Quote(c.Name), d.Table(t.Name), piece)
}

// lobWriter appends to the LOB of one row. Flush writes the rest.
type lobWriter struct {
	ctx          context.Context
	to           session
	block, rowID string
	column       *schema.Column
	guard        textGuard
	pending      []byte
}

func (w *lobWriter) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, lobBuffer) {
		if w.pending = append(w.pending, part...); len(w.pending) >= lobBuffer {
			if err := w.flush(pieceSize); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// flush sends pieces until no more than keep bytes are pending. Text is cut between characters.
func (w *lobWriter) flush(keep int) error {
	var pieces [][]byte
	rest, t := w.pending, &w.column.Type
	for len(rest) > keep {
		end := min(len(rest), pieceSize)
		for t.IsText() && end < len(rest) && end > pieceSize-utf8.UTFMax && !utf8.RuneStart(rest[end]) {
			end--
		}
		if t.IsText() && (!utf8.Valid(rest[:end]) || w.guard.admit(rest[:end]) != schema.Fits) {
			return engine.Rejection("", w.column.Name, "the text is not valid UTF-8, or has a character that "+t.Native.Charset+" lacks", 0)
		}
		pieces, rest = append(pieces, rest[:end]), rest[end:]
	}
	if len(pieces) == 0 {
		return nil
	}
	_, err := w.to.exec(w.ctx, w.block, pieces, slices.Repeat([]string{w.rowID}, len(pieces)))
	w.pending = append(w.pending[:0], rest...)
	return err
}
