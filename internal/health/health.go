// Package health is the server's HTTP port. It answers whether the server is alive
// (/healthz) and whether it takes SQL clients (/readyz), from before recovery begins.
// Once the server is ready it hands every other request on, and speaks TLS on the same port.
package health

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// clientTimeout bounds the wait for a request, and the time to send it. An answer may take any time.
	clientTimeout  = 30 * time.Second
	maxHeaderBytes = 64 << 10
)

// Server is the HTTP endpoint. The zero Server is not ready, and not started.
type Server struct {
	// site is nil unless the server is ready.
	site atomic.Pointer[Site]
	http http.Server
}

// Site is what a server that is ready serves, besides the probes.
type Site struct {
	Handler http.Handler
	// Certificate returns the one for a new TLS connection. If it is nil, TLS is refused.
	Certificate func() *tls.Certificate
}

// Start serves in the background, and returns the address that was bound.
func (s *Server) Start(address *net.TCPAddr, log *slog.Logger) (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	s.http.Handler, s.http.MaxHeaderBytes = s.handler(), maxHeaderBytes
	s.http.ReadTimeout = cmp.Or(s.http.ReadTimeout, clientTimeout)
	s.http.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	go func() {
		if err := s.http.Serve(newDualListener(listener, s.secure)); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve HTTP", "error", err)
		}
	}()
	return listener.Addr().(*net.TCPAddr), nil
}

// ReadyUntil reports the server as ready, and serves the site, from now until ctx ends.
func (s *Server) ReadyUntil(ctx context.Context, site Site) {
	s.site.Store(&site)
	context.AfterFunc(ctx, func() { s.site.Store(nil) })
}

// Close stops serving.
func (s *Server) Close() error { return s.http.Close() }

func (s *Server) secure() *tls.Config {
	site := s.site.Load()
	if site == nil || site.Certificate == nil {
		return nil
	}
	return &tls.Config{Certificates: []tls.Certificate{*site.Certificate()}, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}
}

func (s *Server) handler() http.Handler {
	ok := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch site := s.site.Load(); {
		case site == nil:
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		case r.URL.Path == "/readyz":
			ok(w, r)
		default:
			site.Handler.ServeHTTP(w, r)
		}
	})
	return mux
}
