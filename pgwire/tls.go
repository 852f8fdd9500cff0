package pgwire

import (
	"bytes"
	"crypto"
	_ "crypto/sha256" // These are the hashes of a certificate's fingerprint.
	_ "crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"time"

	"github.com/xdg-go/scram"

	"streamsql/internal/sqlerr"
)

const (
	// tlsHandshakeRecord is the first byte from a client that starts TLS without asking.
	// A startup packet that began with it would be far past the limit.
	tlsHandshakeRecord = 0x16
	alpnProtocol       = "postgresql"
)

var errUnprotected = sqlerr.New(sqlerr.InvalidAuthorization, "a connection from another host must use TLS").
	WithHint("Connect with sslmode=require.")

// replayed is a socket whose first bytes have been read already.
type replayed struct {
	net.Conn
	input io.Reader
}

func (r replayed) Read(p []byte) (int, error) { return r.input.Read(p) }

// acceptTLS answers an SSLRequest with yes.
func (c *conn) acceptTLS() error {
	if c.in.buffer.Buffered() > 0 {
		// They could have been put there by someone in the middle.
		return protocolViolation("received unencrypted data after SSL request")
	}
	if _, err := c.socket.Write([]byte{'S'}); err != nil {
		return err
	}
	return c.startTLS(c.socket)
}

// startDirectTLS serves a client that begins with the handshake, and does nothing for any other.
func (c *conn) startDirectTLS() error {
	first, err := c.in.buffer.Peek(1)
	if err != nil || first[0] != tlsHandshakeRecord || c.server.config.Certificate == nil {
		return err
	}
	early, _ := c.in.buffer.Peek(c.in.buffer.Buffered())
	if err := c.startTLS(replayed{c.socket, io.MultiReader(bytes.NewReader(bytes.Clone(early)), c.socket)}); err != nil {
		return err
	}
	if c.tls.ConnectionState().NegotiatedProtocol != alpnProtocol {
		return protocolViolation("received direct SSL connection request without ALPN protocol negotiation extension")
	}
	return nil
}

// startTLS leaves c.socket as it is, for its deadlines.
func (c *conn) startTLS(socket net.Conn) error {
	certificate := c.server.config.Certificate()
	secured := tls.Server(socket, &tls.Config{
		Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12, NextProtos: []string{alpnProtocol},
		SessionTicketsDisabled: true, // Channel binding needs the certificate in every handshake.
	})
	if err := secured.Handshake(); err != nil {
		c.log.Info("TLS handshake failed", "error", err)
		return connectionLost(err)
	}
	c.tls, c.out.socket, c.binding = secured, secured, endPointBinding(certificate.Leaf)
	c.in.buffer.Reset(secured)
	return nil
}

// endPointBinding is tls-server-end-point of RFC 5929. A certificate whose signature names no hash has none.
func endPointBinding(certificate *x509.Certificate) scram.ChannelBinding {
	var algorithm crypto.Hash
	switch certificate.SignatureAlgorithm {
	case x509.MD5WithRSA, x509.SHA1WithRSA, x509.ECDSAWithSHA1, x509.SHA256WithRSA, x509.SHA256WithRSAPSS, x509.ECDSAWithSHA256:
		algorithm = crypto.SHA256
	case x509.SHA384WithRSA, x509.SHA384WithRSAPSS, x509.ECDSAWithSHA384:
		algorithm = crypto.SHA384
	case x509.SHA512WithRSA, x509.SHA512WithRSAPSS, x509.ECDSAWithSHA512:
		algorithm = crypto.SHA512
	default:
		return scram.ChannelBinding{}
	}
	fingerprint := algorithm.New()
	fingerprint.Write(certificate.Raw)
	return scram.ChannelBinding{Type: scram.ChannelBindingTLSServerEndpoint, Data: fingerprint.Sum(nil)}
}

// checkProtected refuses a connection that others could read.
func (c *conn) checkProtected() error {
	address, ok := c.socket.RemoteAddr().(*net.TCPAddr)
	if ok && !address.IP.IsLoopback() && c.tls == nil && !c.server.config.AllowPlaintext {
		return errUnprotected
	}
	return nil
}

// endTLS tells the client that nothing was cut off, unless that would mean waiting for it.
func (c *conn) endTLS() {
	impatience := time.AfterFunc(farewellTimeout, func() { _ = c.socket.Close() })
	defer impatience.Stop()
	_ = c.tls.CloseWrite() // The connection is over either way.
}
