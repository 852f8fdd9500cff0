package health

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestHandler(t *testing.T) {
	for _, c := range []struct {
		host, path string
		ready      bool
		want       int
	}{
		{"0.0.0.0", "/healthz", false, http.StatusOK},
		{"0.0.0.0", "/readyz", false, http.StatusServiceUnavailable},
		{"0.0.0.0", "/readyz", true, http.StatusOK},
		{"0.0.0.0", "/debug/pprof/heap", true, http.StatusNotFound},
		{"127.0.0.1", "/debug/pprof/heap", true, http.StatusOK},
	} {
		var server Server
		if c.ready {
			server.ReadyUntil(t.Context())
		}
		response := httptest.NewRecorder()
		server.handler(net.ParseIP(c.host)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, c.path, nil))
		if response.Code != c.want {
			t.Errorf("%+v: got status %d", c, response.Code)
		}
	}
}
