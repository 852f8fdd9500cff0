package login

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"streamsql/internal/durable"
)

// Certificate is the server's TLS certificate, as its files have it now.
type Certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// cert and key are the contents that were last read, whether or not they were good.
	cert, key []byte
	// complaint is the failure that was last logged.
	complaint string
}

// LoadCertificate reads a certificate chain and its key, both in PEM.
func LoadCertificate(certFile, keyFile string, log *slog.Logger) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile, log: log}
	if err := c.reload(); err != nil {
		return nil, fmt.Errorf("cannot load the TLS certificate %s: %w", certFile, err)
	}
	return c, nil
}

// Current is for [pgwire.Config]. It reads the files again, which costs little beside a handshake.
// While they are unreadable or do not match, as in the middle of a renewal, the last good pair stays.
func (c *Certificate) Current() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reload(); err != nil && err.Error() != c.complaint {
		c.complaint = err.Error()
		c.log.Warn("cannot load the new TLS certificate, and keeping the old", "error", err)
	}
	return c.current
}

func (c *Certificate) reload() error {
	cert, certErr := os.ReadFile(c.certFile)
	key, keyErr := os.ReadFile(c.keyFile)
	if err := errors.Join(certErr, keyErr); err != nil || c.current != nil && bytes.Equal(cert, c.cert) && bytes.Equal(key, c.key) {
		return err
	}
	c.cert, c.key = cert, key
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return err
	}
	c.current, c.complaint = &pair, ""
	c.log.Info("loaded the TLS certificate", "file", c.certFile, "expires", pair.Leaf.NotAfter)
	return nil
}

const selfSignedYears = 10

// SelfSigned returns the files of the data directory's own certificate, which it makes the first time.
func SelfSigned(dir string) (certFile, keyFile string, err error) {
	certFile, keyFile = filepath.Join(dir, "server.crt"), filepath.Join(dir, "server.key")
	if _, err := os.Stat(certFile); !errors.Is(err, fs.ErrNotExist) {
		return certFile, keyFile, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "streamsqld"}, NotBefore: now.AddDate(0, 0, -1), NotAfter: now.AddDate(selfSignedYears, 0, 0),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if host, err := os.Hostname(); err == nil {
		template.DNSNames = append(template.DNSNames, host)
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certErr, keyErr); err != nil {
		return "", "", err
	}
	// The certificate goes last: it says that both are there.
	if err := durable.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})); err != nil {
		return "", "", err
	}
	return certFile, keyFile, durable.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))
}
