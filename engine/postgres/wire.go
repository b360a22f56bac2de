package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// wire reads the answer to a COPY straight from the socket. The driver would
// hold each row whole, and one row may be a gigabyte.
type wire struct {
	socket net.Conn
	buffer []byte
	// unread is the part of buffer that has arrived and is not yet used.
	unread []byte
	ready  bool
}

const (
	wireBuffer = 1 << 20
	// maxNotice limits the messages that are not rows, which are held whole.
	maxNotice = 64 << 20
)

// query sends sql and calls read, which must use up the answer through nextData.
// If it does not, the connection is closed, because the rest is still to come.
func (w *wire) query(ctx context.Context, pg *pgconn.PgConn, sql string, read func() error) error {
	if err := pg.SyncConn(ctx); err != nil {
		return err
	}
	if w.buffer == nil {
		w.buffer = make([]byte, wireBuffer)
	}
	w.socket, w.unread, w.ready = pg.Conn(), nil, false
	defer context.AfterFunc(ctx, func() { _ = w.socket.Close() })()
	message, err := (&pgproto3.Query{String: sql}).Encode(nil)
	if err == nil {
		_, err = w.socket.Write(message)
	}
	if err == nil {
		err = read()
	}
	if !w.ready {
		if _ = w.socket.Close(); ctx.Err() != nil {
			stopStatement(pg)
		}
		return cmp.Or(ctx.Err(), err)
	}
	return err
}

// fill waits until n bytes are unread.
func (w *wire) fill(n int) error {
	if n > len(w.buffer) {
		w.buffer = make([]byte, n+wireBuffer)
	}
	have := copy(w.buffer, w.unread)
	for have < n {
		got, err := w.socket.Read(w.buffer[have:])
		if have += got; errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
	}
	w.unread = w.buffer[:have]
	return nil
}

// take returns the next n bytes, which are good until the next call.
func (w *wire) take(n int) ([]byte, error) {
	if len(w.unread) < n {
		if err := w.fill(n); err != nil {
			return nil, err
		}
	}
	taken := w.unread[:n]
	w.unread = w.unread[n:]
	return taken, nil
}

// Read streams a large value.
func (w *wire) Read(p []byte) (int, error) {
	taken, err := w.take(min(len(p), wireBuffer))
	return copy(p, taken), err
}

// nextData returns the size of the next CopyData message, whose content is then
// unread, or false once the server has finished its answer.
func (w *wire) nextData() (size int, more bool, failure error) {
	for {
		header, err := w.take(5)
		if err != nil {
			return 0, false, cmp.Or(failure, err)
		}
		kind, size := header[0], int(binary.BigEndian.Uint32(header[1:]))-4
		if size < 0 || kind != 'd' && size > maxNotice {
			return 0, false, errors.New("the server sent a malformed message")
		} else if kind == 'd' {
			return size, true, nil
		}
		body, err := w.take(size)
		if err != nil {
			return 0, false, err
		}
		switch kind {
		case 'E':
			var response pgproto3.ErrorResponse
			if failure = response.Decode(body); failure == nil {
				failure = pgconn.ErrorResponseToPgError(&response)
			}
		case 'Z':
			w.ready = true
			return 0, false, failure
		}
	}
}
