// Package health answers over HTTP whether the server is alive (/healthz) and
// whether it takes SQL clients (/readyz). On a loopback address it also serves
// Go's profiles (/debug/pprof/), which ask for no login.
package health

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"
)

// clientTimeout bounds the time for which a client may be silent.
const clientTimeout = 30 * time.Second

// Server is the HTTP endpoint. The zero Server is not ready, and not started.
type Server struct {
	ready atomic.Bool
	http  http.Server
}

// Start serves in the background, and returns the address that was bound.
func (s *Server) Start(address *net.TCPAddr, log *slog.Logger) (net.Addr, error) {
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	s.http.Handler = s.handler(address.IP)
	s.http.ReadHeaderTimeout, s.http.IdleTimeout = clientTimeout, clientTimeout
	s.http.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve HTTP", "error", err)
		}
	}()
	return listener.Addr(), nil
}

// ReadyUntil reports the server as ready from now until ctx ends.
func (s *Server) ReadyUntil(ctx context.Context) {
	s.ready.Store(true)
	context.AfterFunc(ctx, func() { s.ready.Store(false) })
}

// Close stops serving.
func (s *Server) Close() error { return s.http.Close() }

func (s *Server) handler(host net.IP) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !s.ready.Load() {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	if host.IsLoopback() {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}
