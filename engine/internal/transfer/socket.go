package transfer

import (
	"bufio"
	"context"
	"net"
	"sync/atomic"
	"time"
)

// Servers send a long answer a few KiB at a time. Waking for each piece costs both
// sides more than the rows in it do, so such an answer is left to gather for a moment.
const (
	gatherAfter = 1 << 20
	gatherBelow = 64 << 10
	gatherFor   = 500 * time.Microsecond
)

// Dial connects to a server through a socket that reads long answers in large pieces.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: conn}
	s.buffered = bufio.NewReaderSize(gatherer{s}, 4*gatherBelow)
	return s, nil
}

type socket struct {
	net.Conn
	buffered *bufio.Reader
	// answer is how much has come since the last request.
	answer atomic.Int64
}

func (s *socket) Read(p []byte) (int, error) { return s.buffered.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.answer.Store(0)
	return s.Conn.Write(p)
}

type gatherer struct{ socket *socket }

func (g gatherer) Read(p []byte) (int, error) {
	n, err := g.socket.Conn.Read(p)
	if g.socket.answer.Add(int64(n)) > gatherAfter && n < gatherBelow {
		time.Sleep(gatherFor)
	}
	return n, err
}
