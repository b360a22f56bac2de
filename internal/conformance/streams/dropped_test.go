package streams

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/synch4go/synch/internal/testdb"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

// cut says what a proxy does with a request.
type cut int

const (
	pass cut = iota
	dropRequest
	dropAnswer
)

// through makes the site reach its database through a proxy, until it is configured again.
func (r *errand) through(decide func(request []byte) cut) {
	address, err := url.Parse(r.at.db.URL)
	testkit.Must(r.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { _ = listener.Close() })
	server := address.Host
	address.Host = listener.Addr().String()
	r.at.Config.Database = address.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server, decide)
		}
	}()
}

func relay(client net.Conn, address string, decide func([]byte) cut) {
	defer client.Close() //nolint:errcheck
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close() //nolint:errcheck
	var deaf atomic.Bool
	go func() {
		defer client.Close() //nolint:errcheck
		answer := make([]byte, 64<<10)
		for n, err := server.Read(answer); err == nil && !deaf.Load(); n, err = server.Read(answer) {
			_, _ = client.Write(answer[:n]) // the other loop notices a client that has gone
		}
	}()
	request := make([]byte, 64<<10)
	for n, err := client.Read(request); err == nil; n, err = client.Read(request) {
		decision := decide(request[:n])
		if deaf.Store(decision == dropAnswer); decision == dropRequest {
			return
		}
		_, _ = server.Write(request[:n]) // the other loop notices a server that has gone
	}
}

func atCommit(decision cut) func([]byte) cut {
	return func(request []byte) cut {
		if bytes.HasSuffix(bytes.TrimRight(request, "\x00"), []byte("COMMIT")) {
			return decision
		}
		return pass
	}
}

func TestDroppedAtCommit(t *testing.T) {
	t.Parallel()
	for name, decision := range map[string]cut{"request": dropRequest, "answer": dropAnswer} {
		t.Run(name, func(t *testing.T) {
			eachErrand(t, servers, commands[1:], func(t *testing.T, r *errand) {
				r.through(atCommit(decision))
				_, err := r.run()
				testsite.WantFault(t, err, report.Failure, report.CommitUnknown)
				r.east.wantItems(map[cut][]string{dropRequest: r.old, dropAnswer: r.new}[decision]...)
				r.configure("", "")
				r.recovers()
				testkit.Equal(t, "the refusal in the status", r.east.status().Receiving[0].Refusal, nil)
			})
		})
	}
}

func TestRejectsOutlastAnUnknownCommit(t *testing.T) {
	t.Parallel()
	r := newErrand(t, testdb.Postgres, "load", 5)
	testkit.Must(t, os.WriteFile(filepath.Join(r.east.Dir, "items.csv"), []byte("id,v\n1,1\n2,two\n"), 0o600))
	r.configure("", "max_errors = 1")
	r.through(atCommit(dropAnswer))
	_, err := r.run()
	testsite.WantFault(t, err, report.Failure, report.CommitUnknown)
	files, err := filepath.Glob(filepath.Join(r.east.Dir, "rejects", "*"))
	testkit.Must(t, err)
	testkit.Equal(t, "reject files", len(files), 1)
	content, err := os.ReadFile(files[0])
	testkit.Must(t, err)
	testkit.Says(t, string(content), "two")
}

// again makes the same errand with other values.
func (r *errand) again() {
	files, err := os.ReadDir(r.stick)
	testkit.Must(r.t, err)
	for _, file := range files {
		testkit.Must(r.t, os.Remove(filepath.Join(r.stick, file.Name())))
	}
	r.exec("UPDATE item SET v = v + 1")
	r.prepare()
}

// A soak drops each request of a run in turn.
func TestDroppedConnection(t *testing.T) {
	t.Parallel()
	eachErrand(t, servers, commands, func(t *testing.T, r *errand) {
		drops := 0
		for nth := int64(1); ; nth++ {
			if !testkit.Soak {
				nth += rand.Int64N(20)
			}
			var requests atomic.Int64
			r.through(func([]byte) cut {
				if requests.Add(1) == nth {
					return dropRequest
				}
				return pass
			})
			_, err := r.run()
			if err != nil && !slices.Contains([]report.Code{report.NoConnection, report.ConnectionLost, report.CommitUnknown}, report.FaultsOf(err)[0].Code) {
				t.Errorf("dropping request %d gave: %v", nth, err)
			}
			r.configure("", "")
			if r.recovers(); requests.Load() < nth {
				testkit.Must(t, err)
				break
			}
			drops++
			r.again()
		}
		t.Logf("%d connections were dropped", drops)
	})
}
