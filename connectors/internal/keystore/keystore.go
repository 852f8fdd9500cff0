// Package keystore makes a TLS client's settings from options that are named as Java's are.
package keystore

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"

	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// PEMOnly is the hint for a store of another kind.
const PEMOnly = "Certificates and keys must be PEM, without a password. openssl pkcs12 -noenc converts a PKCS#12 store."

// Store is an option that names a PEM file, followed by any that hold PEM text.
type Store []*option.Option[string]

func (s Store) read(values option.Values, dir string) (data []byte, err error) {
	if path := s[0].Get(values); path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if data, err = os.ReadFile(path); err != nil {
			return nil, sqlerr.New(sqlerr.UndefinedFile, "could not read the file of option %q: %w", s[0].Key(), err)
		}
	}
	for _, text := range s[1:] {
		if text.IsSet(values) {
			data = append(append(data, '\n'), text.Get(values)...)
		}
	}
	return data, nil
}

// Config trusts the authorities in one store, or else the system's, and shows the
// certificate in another, if that is set. A relative path starts at dir.
func Config(values option.Values, dir string, trust, own Store) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	trusted, err := trust.read(values, dir)
	if err != nil {
		return nil, err
	}
	if trusted != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the trust store holds no certificate").WithHint(PEMOnly)
		}
	}
	identity, err := own.read(values, dir)
	if err != nil || identity == nil {
		return config, err
	}
	pair, err := tls.X509KeyPair(identity, identity)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the key store cannot be read: %w", err).WithHint(PEMOnly)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}
