// Package console serves the web console, Prometheus metrics and Go's profiles.
//
// It knows the server only as a client does: whatever a user sees is the result of SQL in an
// ordinary session of that user. The page signs in for a token, which it sends in a header and
// not in a cookie, so no other page, even on another port of the same host, can act with it.
package console

import (
	"context"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"log/slog"
	"mime"
	"net/http"
	"net/http/pprof"
	"time"

	"streamsql/dyntable"
	"streamsql/internal/sqlerr"
	"streamsql/pgwire"
)

const (
	// maxSignInBytes and maxQueryBytes bound the body of a request.
	maxSignInBytes = 10 << 10
	maxQueryBytes  = 4 << 20

	// contentPolicy lets the page use only its own files, and no markup made from text.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

//go:embed assets
var assets embed.FS

// Config sets up a [Console].
type Config struct {
	Backend pgwire.Backend
	// CheckPassword returns an error unless the password is the user's. If it is nil,
	// clients on this machine are trusted to be who they say, and no others are served.
	CheckPassword func(user, password string) error
	// DefaultUser is who a trusted client is, unless it says.
	DefaultUser string
	// Jobs gives the totals that /metrics shows without a login.
	Jobs    func(context.Context) ([]dyntable.JobStatus, error)
	Version string
	// TLS says that the port also speaks TLS.
	TLS bool
	Log *slog.Logger
}

// Console is an [http.Handler]. It leaves it to the server to time the reading of a request.
type Console struct {
	Config
	handler http.Handler
	conns   connections
	logins  logins
	totals  totals
}

// New returns a console, which must be closed.
func New(config Config) *Console {
	c := &Console{Config: config, logins: logins{byToken: map[tokenHash]*login{}}, totals: totals{started: time.Now()}}
	c.conns.backend, c.conns.open = config.Backend, map[*connection]bool{}
	files, _ := fs.Sub(assets, "assets") // It fails only for an invalid name.

	mux := http.NewServeMux()
	mux.Handle("GET /", c.page(http.FileServerFS(files)))
	mux.Handle("GET /metrics", endpoint(c.metrics))
	mux.Handle("GET /api/server", c.protected(c.describe))
	mux.Handle("POST /api/sign-in", c.protected(c.signIn))
	mux.Handle("POST /api/sign-out", c.signedIn(c.signOut))
	mux.Handle("POST /api/query", c.signedIn(runEditor))
	mux.Handle("POST /api/cancel", c.signedIn(cancelEditor))
	mux.Handle("POST /api/inspect", c.signedIn(runMonitor))
	mux.Handle("POST /api/tables/{table}", endpoint(c.post))
	mux.Handle("POST /api/tables/{schema}/{table}", endpoint(c.post))
	mux.Handle("GET /debug/pprof/", c.forSuperuser(pprof.Index))
	mux.Handle("GET /debug/pprof/profile", c.forSuperuser(pprof.Profile))
	mux.Handle("GET /debug/pprof/symbol", c.forSuperuser(pprof.Symbol))
	mux.Handle("GET /debug/pprof/trace", c.forSuperuser(pprof.Trace))
	c.handler = http.NewCrossOriginProtection().Handler(mux)
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	c.handler.ServeHTTP(w, r)
}

// Close cancels what is running, and returns once every session is closed.
func (c *Console) Close() { c.conns.closeAll() }

// endpoint is a handler whose error, which must come before any output, is sent as JSON.
type endpoint func(http.ResponseWriter, *http.Request) error

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := e(w, r)
	if err == nil {
		return
	}
	failure, status := sqlerr.From(err), http.StatusInternalServerError
	switch failure.Code {
	case sqlerr.InvalidPassword, sqlerr.InvalidAuthorization:
		status = http.StatusUnauthorized
	case sqlerr.InsufficientPrivilege:
		status = http.StatusForbidden
	case sqlerr.ProtocolViolation:
		status = http.StatusBadRequest
	case sqlerr.TooManyConnections, sqlerr.AdminShutdown:
		status = http.StatusServiceUnavailable
	}
	_ = reply(w, status, event{Error: messageOf(failure)}) // Nobody is left to tell.
}

func reply[T any](w http.ResponseWriter, status int, body T) error {
	text, err := json.Marshal(body)
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write(append(text, '\n')) // It fails only if the client has gone.
	}
	return err
}

// decode reads a JSON body. A form cannot send that type, nor can another site's script without leave.
func decode[T any](w http.ResponseWriter, r *http.Request, limit int64) (body T, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return body, sqlerr.New(sqlerr.ProtocolViolation, "the request must have the type application/json")
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err == nil {
		err = json.Unmarshal(text, &body)
	}
	if err != nil {
		return body, sqlerr.New(sqlerr.ProtocolViolation, "cannot read the request: %v", err).WithHint("Send JSON of at most %d bytes.", limit)
	}
	return body, nil
}

// describe tells the page how to sign in.
func (c *Console) describe(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, http.StatusOK, struct {
		Version string `json:"version"`
		User    string `json:"user"`
		Trust   bool   `json:"trust"`
	}{c.Version, c.DefaultUser, c.CheckPassword == nil})
}
