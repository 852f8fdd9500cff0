package kafka

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"streamsql/connectors/internal/keystore"
	"streamsql/internal/option"
)

var (
	protocol = option.Enum("properties.security.protocol", "Whether to use TLS, SASL or both.", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL").Default("PLAINTEXT")

	mechanism = option.Enum("properties.sasl.mechanism", "How to log in.", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512").Default("PLAIN")
	jaas      = option.New("properties.sasl.jaas.config", "text", "Java's login line, of which `username=\"…\"` and `password=\"…\"` are read.", parseJAAS).Secret()
	username  = option.String("properties.sasl.username", "The user, in place of a login line.")
	password  = option.String("properties.sasl.password", "The user's password.").Secret()

	trustFile    = option.String("properties.ssl.truststore.location", "A PEM file of the authorities to trust. Unset, they are the system's.")
	trustText    = option.String("properties.ssl.truststore.certificates", "The same, as text.")
	keyFile      = option.String("properties.ssl.keystore.location", "A PEM file with the client's private key and certificates.")
	keyText      = option.String("properties.ssl.keystore.key", "The client's private key, as text.").Secret()
	chainText    = option.String("properties.ssl.keystore.certificate.chain", "The client's certificates, as text.")
	identityRule = option.Enum("properties.ssl.endpoint.identification.algorithm", "If empty, a broker's certificate need not bear its name.", "https", "").Default("https")

	securityOptions = option.Set{
		protocol, mechanism, jaas, username, password, trustFile, trustText, keyFile, keyText, chainText, identityRule,
		option.Enum("properties.ssl.truststore.type", "The kind of store.", "PEM").Default("PEM"),
		option.Enum("properties.ssl.keystore.type", "The kind of store.", "PEM").Default("PEM"),
		option.Refused("properties.ssl.#", keystore.PEMOnly+" TLS is of version 1.2 or later."),
		option.Refused("properties.sasl.#", "The mechanisms are PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512, with a user and a password."),
	}
)

type login struct{ user, password string }

var (
	jaasSetting = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
	jaasEscape  = regexp.MustCompile(`\\(.)`)
)

func parseJAAS(text string) (login, error) {
	settings := map[string]string{}
	for _, m := range jaasSetting.FindAllStringSubmatch(text, -1) {
		settings[m[1]] = jaasEscape.ReplaceAllString(m[2]+m[3]+m[4], "$1")
	}
	if settings["username"] == "" || settings["password"] == "" {
		return login{}, errors.New(`expected a line with username="…" and password="…"`)
	}
	return login{settings["username"], settings["password"]}, nil
}

func (t *table) usesTLS() bool  { return strings.HasSuffix(protocol.Get(t.Options), "SSL") }
func (t *table) usesSASL() bool { return strings.HasPrefix(protocol.Get(t.Options), "SASL") }

func (t *table) login() login {
	return cmp.Or(jaas.Get(t.Options), login{username.Get(t.Options), password.Get(t.Options)})
}

// checkSecurity refuses settings that the protocol would not use, so that none is thought to protect what it does not.
func (t *table) checkSecurity() error {
	for _, key := range slices.Sorted(maps.Keys(t.Options)) {
		if strings.HasPrefix(key, "properties.ssl.") && !t.usesTLS() || strings.HasPrefix(key, "properties.sasl.") && !t.usesSASL() {
			return invalid("option %q does not go with '%s' = '%s'", key, protocol.Key(), protocol.Get(t.Options))
		}
	}
	if l := t.login(); t.usesSASL() && (l.user == "" || l.password == "") {
		return invalid("SASL needs the option %q, or both %q and %q", jaas.Key(), username.Key(), password.Key())
	}
	return nil
}

func (t *table) securitySettings() (settings []kgo.Opt, err error) {
	l := t.login()
	switch m := mechanism.Get(t.Options); {
	case !t.usesSASL():
	case m == "PLAIN":
		settings = append(settings, kgo.SASL(plain.Auth{User: l.user, Pass: l.password}.AsMechanism()))
	case m == "SCRAM-SHA-256":
		settings = append(settings, kgo.SASL(scram.Auth{User: l.user, Pass: l.password}.AsSha256Mechanism()))
	default:
		settings = append(settings, kgo.SASL(scram.Auth{User: l.user, Pass: l.password}.AsSha512Mechanism()))
	}
	if !t.usesTLS() {
		return settings, nil
	}
	config, err := t.tlsConfig()
	return append(settings, kgo.DialTLSConfig(config)), err
}

func (t *table) tlsConfig() (*tls.Config, error) {
	config, err := keystore.Config(t.Options, t.Dir, keystore.Store{trustFile, trustText}, keystore.Store{keyFile, keyText, chainText})
	if err != nil {
		return nil, err
	}
	if identityRule.Get(t.Options) == "" {
		// Go checks the chain and the name together or not at all, so the chain is checked here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			chain := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				chain.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(chain)
			return err
		}
	}
	return config, nil
}
