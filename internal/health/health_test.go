package health

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestProbesAndSiteOnOnePort(t *testing.T) {
	var server Server
	address, err := server.Start(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	certified := httptest.NewTLSServer(nil) // It lends its certificate, and a client that trusts it.
	defer certified.Close()
	silent, err := net.Dial("tcp", address.String())
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()

	expect := func(scheme, path, want string) {
		t.Helper()
		got := "refused"
		if response, err := certified.Client().Get(scheme + "://" + address.String() + path); err == nil {
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			got = fmt.Sprintf("%d %s", response.StatusCode, body)
		}
		if got != want {
			t.Errorf("%s %s: got %q, want %q", scheme, path, got, want)
		}
	}
	expect("http", "/healthz", "200 ok\n")
	expect("http", "/readyz", "503 not ready\n")
	expect("http", "/", "503 not ready\n")
	expect("https", "/healthz", "refused")

	certificate := func() *tls.Certificate { return &certified.TLS.Certificates[0] }
	server.ReadyUntil(t.Context(), Site{Certificate: certificate, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "TLS: ", r.TLS != nil)
	})})
	expect("http", "/readyz", "200 ok\n")
	expect("https", "/readyz", "200 ok\n")
	expect("http", "/", "200 TLS: false")
	expect("https", "/", "200 TLS: true")
}

func TestOnlyTheRequestIsTimed(t *testing.T) {
	const timeout = 500 * time.Millisecond
	server := Server{http: http.Server{ReadTimeout: timeout}}
	address, err := server.Start(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	server.ReadyUntil(t.Context(), Site{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		time.Sleep(2 * timeout)
		fmt.Fprint(w, "context: ", r.Context().Err())
	})})
	for request, want := range map[string]string{
		"GET /healthz HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\ncut": "200 OK",
		"POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n\r\nwhole":     "context: <nil>",
	} {
		socket, err := net.Dial("tcp", address.String())
		if err != nil {
			t.Fatal(err)
		}
		defer socket.Close()
		_ = socket.SetDeadline(time.Now().Add(20 * time.Second))
		fmt.Fprint(socket, request)
		if answer, err := io.ReadAll(socket); err != nil || !strings.Contains(string(answer), want) {
			t.Errorf("%q: got %q, %v", request, answer, err)
		}
	}
}
