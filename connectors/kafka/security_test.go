package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

func reach(t *testing.T, table connectortest.Table) error {
	return table.Connector.(connectors.Checker).Check(t.Context(), table.Table)
}

func expectRoundTrip(t *testing.T, table connectortest.Table) {
	t.Helper()
	check(t, reach(t, table))
	check(t, table.Write(t.Context(), "1", rowsOf(t, table, "7"), nil))
	equal(t, table.Read(t.Context()), "+ 7")
}

func TestSASL(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			c := start(t, 1, kfake.EnableSASL(), kfake.Superuser(mechanism, "app", `s3"cret`))
			as := func(options ...string) connectortest.Table {
				return tableOf(c.Servers(), "n int", append(options, "properties.security.protocol=SASL_PLAINTEXT", "properties.sasl.mechanism="+mechanism)...)
			}
			expectRoundTrip(t, as(`properties.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="app" password="s3\"cret";`))
			wrong := as("properties.sasl.username=app", "properties.sasl.password=hunter2")
			err := reach(t, wrong)
			if expectError(t, err, "could not reach Kafka at"); strings.Contains(connectortest.ErrorLine(err), "hunter2") {
				t.Fatalf("%v shows the password", err)
			}
			// Kafka itself refuses in words.
			c.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				c.KeepControl()
				response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
				response.ErrorCode = kerr.SaslAuthenticationFailed.Code
				return response, nil, true
			})
			expectError(t, reach(t, wrong), "28P01")
		})
	}
}

// startTLS starts brokers that demand their own certificate of clients, and returns the options that give it.
func startTLS(t *testing.T, addresses ...net.IP) (as func(options ...string) connectortest.Table) {
	store := testserver.WriteCertificate(t, t.TempDir(), addresses...)
	certificate, err := os.ReadFile(store)
	check(t, err)
	pair, err := tls.X509KeyPair(certificate, certificate)
	check(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	c := start(t, 1, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert}))
	return func(options ...string) connectortest.Table {
		return tableOf(c.Servers(), "n int", append([]string{
			"properties.security.protocol=SSL", "properties.ssl.truststore.certificates=" + string(certificate), "properties.ssl.keystore.location=" + store,
		}, options...)...)
	}
}

func TestTLS(t *testing.T) {
	as := startTLS(t, net.IPv4(127, 0, 0, 1))
	expectRoundTrip(t, as())
	expectError(t, reach(t, as("properties.ssl.truststore.certificates")), "x509")
	expectError(t, reach(t, as("properties.ssl.keystore.location")), "could not reach Kafka")
	expectError(t, reach(t, as("properties.ssl.truststore.certificates=x")), "holds no certificate")
}

func TestTLSWithoutTheBrokersName(t *testing.T) {
	const nameless = "properties.ssl.endpoint.identification.algorithm="
	as := startTLS(t)
	expectError(t, reach(t, as()), "x509")
	check(t, reach(t, as(nameless)))
	other, err := os.ReadFile(testserver.WriteCertificate(t, t.TempDir()))
	check(t, err)
	expectError(t, reach(t, as(nameless, "properties.ssl.truststore.certificates="+string(other))), "x509")
}

func TestCheckNamesABrokerThatIsGone(t *testing.T) {
	c := start(t, 1)
	c.Blow()
	expectError(t, reach(t, tableOf(c.Servers(), "n int")), "08006: could not reach Kafka at "+c.Servers())
}
