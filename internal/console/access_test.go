package console

import (
	"crypto/tls"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"streamsql/internal/sqlerr"
)

// The requests are only values: no connection is made.
func TestWhereAPasswordIsTaken(t *testing.T) {
	const near, far = "127.0.0.1:1000", "192.0.2.1:1000"
	for _, c := range []struct {
		client, host       string
		secure, trust, may bool
	}{
		{client: near, host: "localhost:5456", may: true},
		{client: "[::1]:1000", host: "[::1]:5456", may: true},
		{client: near, host: "localhost.example:5456"},
		{client: near, host: "127.0.0.1.example"},
		{client: far, host: "localhost"},
		{client: far, host: "db.example"},
		{client: far, host: "db.example", secure: true, may: true},
		{client: far, host: "localhost", secure: true, trust: true},
		{client: near, host: "db.example", secure: true, trust: true},
	} {
		config, checked := Config{Log: slog.New(slog.DiscardHandler)}, false
		if !c.trust {
			config.CheckPassword = func(_, _ string) error {
				checked = true
				return sqlerr.New(sqlerr.InvalidPassword, "wrong")
			}
		}
		for _, route := range []string{"POST /api/sign-in", "GET /metrics", "GET /debug/pprof/"} {
			method, path, _ := strings.Cut(route, " ")
			request, response := httptest.NewRequest(method, path, strings.NewReader("{}")), httptest.NewRecorder()
			request.Header.Set("Content-Type", "application/json")
			request.SetBasicAuth("streamsql", "guess")
			if request.RemoteAddr, request.Host = c.client, c.host; c.secure {
				request.TLS = &tls.ConnectionState{}
			}
			New(config).ServeHTTP(response, request)
			if checked != c.may || !c.may && (response.Code != http.StatusForbidden || response.Header().Get("WWW-Authenticate") != "") {
				t.Errorf("%+v, %s: got status %d, and the password was checked: %v", c, route, response.Code, checked)
			}
		}
	}
}

func TestRemotePageIsSentToTLS(t *testing.T) {
	response := httptest.NewRecorder()
	New(Config{TLS: true}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://db.example:5456/", nil))
	if got := response.Header().Get("Location"); got != "https://db.example:5456/" {
		t.Errorf("got status %d, to %q", response.Code, got)
	}
}
