package pgwire

import (
	"crypto/tls"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// distant is a loopback listener whose clients seem to be on another host.
type distant struct{ net.Listener }

func (l distant) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return distantConn{socket}, err
}

type distantConn struct{ net.Conn }

func (distantConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestOtherHostsMustUseTLS(t *testing.T) {
	web := httptest.NewTLSServer(nil) // It lends its certificate.
	web.Close()
	certificate := web.TLS.Certificates[0]
	certificate.Leaf = web.Certificate()
	serve := func(allowPlaintext bool) *fixture {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		return serveFixture(t, Config{
			Verifier:    func(string) (Verifier, bool) { return Verifier{}, false },
			Certificate: func() *tls.Certificate { return &certificate }, AllowPlaintext: allowPlaintext,
		}, distant{listener})
	}
	f := serve(false)
	f.dial().send(startup(version30)).expect("FATAL(28000) EOF")
	f.dial().send(&pgproto3.SSLRequest{}, startup(version30)).expect("FATAL(08P01) EOF")

	c := f.dial()
	c.socket = tls.Client(c.socket, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{alpnProtocol}})
	c.frontend = pgproto3.NewFrontend(c.socket, c.socket)
	c.send(startup(version30)).expect("AuthenticationSASL")

	serve(true).dial().send(startup(version30)).expect("AuthenticationSASL")
}
