// Package server is synch serve: the console, the REST API, the schedules and the inbox of one site.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/internal/panics"
	"github.com/synch4go/synch/report"
)

// Options say how to serve.
type Options struct {
	Listen            string
	CertFile, KeyFile string
	// Setup asks for a link that makes an administrator, though there is one.
	Setup bool
	// Ready is told the console's address and, if there is one, the link.
	Ready func(address, setupLink string)
}

type server struct {
	*jobs.Desk
	dir      string
	accounts *accounts
	sessions *sessions
	// certificate is nil without TLS.
	certificate *tls.Certificate
	fires       bool
	pages       pages
	catalog     catalogCache
	// sealing is held while an upload gains a file, or is sealed.
	sealing sync.Mutex
	// background is for work that outlasts a request.
	background context.Context
}

// Serve answers requests and watches the inbox until ctx ends, and lets the requests under way finish.
func Serve(ctx context.Context, desk *jobs.Desk, options Options) error {
	site, _ := desk.Site() // it has just been opened
	s := &server{Desk: desk, dir: site.Dir, sessions: newSessions(), pages: parsePages(), background: ctx,
		accounts: accountsOf(site.Dir)}
	return backstage.Of(site).AsServer(func() error { return s.serve(ctx, options) })
}

func (s *server) serve(ctx context.Context, options Options) (err error) {
	listener, err := s.listen(ctx, options)
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // Serve closes it too
	all, err := s.accounts.read()
	if err != nil {
		return err
	}
	address, link := s.address(listener), ""
	if options.Setup || len(all.Users) == 0 {
		link = address + "login/setup?code=" + s.sessions.offerSetup()
	}
	web := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn)}
	var background panics.Group
	defer func() { err = errors.Join(err, background.Wait()) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// A cluster has given the desk its way to dispatch, and fires the schedules itself.
	if s.Dispatch == nil {
		work := s.Local()
		background.Go(func() error {
			work(ctx)
			return nil
		})
		s.fires = true
	}
	background.Go(func() error {
		s.watch(ctx)
		return nil
	})
	background.Go(func() error {
		_, _ = s.tables(ctx, true) // whoever needs them is told what is wrong
		return nil
	})
	background.Go(func() error {
		<-ctx.Done()
		patience, giveUp := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer giveUp()
		if web.Shutdown(patience) != nil {
			_ = web.Close() // an upload that is cut off leaves nothing
		}
		return nil
	})
	options.Ready(address, link)
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// secure loads the certificate and returns the address to listen on, if that is safe. It opens no socket.
func (s *server) secure(options Options) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", options.Listen)
	if err != nil {
		return nil, report.New(report.BadUsage, "detail", "--listen takes an address and a port, as in 127.0.0.1:8420")
	}
	if options.CertFile+options.KeyFile != "" {
		certificate, err := tls.LoadX509KeyPair(options.CertFile, options.KeyFile)
		if err != nil {
			return nil, report.New(report.BadUsage, "detail", "--tls-cert and --tls-key cannot be read: "+err.Error())
		}
		s.certificate = &certificate
	} else if !address.IP.IsLoopback() {
		return nil, report.New(report.NeedsTLS, "value", options.Listen)
	}
	return address, nil
}

func (s *server) listen(ctx context.Context, options Options) (net.Listener, error) {
	address, err := s.secure(options)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err == nil && s.certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*s.certificate}, MinVersion: tls.VersionTLS12})
	}
	return listener, err
}

func (s *server) address(listener net.Listener) string {
	address := url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/"}
	if host, port, _ := net.SplitHostPort(address.Host); s.certificate != nil {
		if address.Scheme = "https"; !s.answersTo(host) && len(s.certificate.Leaf.DNSNames) > 0 {
			address.Host = net.JoinHostPort(s.certificate.Leaf.DNSNames[0], port)
		}
	}
	return address.String()
}

// watch sees to the schedules, the inbox and old uploads.
func (s *server) watch(ctx context.Context) {
	inbox, said := &jobs.Inbox{Desk: s.Desk}, ""
	for swept := (time.Time{}); ; {
		now := time.Now()
		if now.Sub(swept) > time.Hour {
			swept = now
			s.sweepUploads(now)
		}
		err := panics.Catch(func() error { return inbox.Look(ctx, now) })
		if s.fires {
			err = errors.Join(err, panics.Catch(func() error { return s.Fire(ctx, now) }))
		}
		if text := fmt.Sprint(err); text != said && ctx.Err() == nil {
			if said = text; err != nil {
				s.Log.Error("the schedules or the inbox cannot be seen to", "error", err)
			}
		}
		if !jobs.Pause(ctx, time.Second) {
			return
		}
	}
}
