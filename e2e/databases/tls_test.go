package databases

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"streamsql/connectors/connectortest"
	"streamsql/internal/testserver"
)

// writeCertificate makes one for 127.0.0.1, with its key, in a file of the owner of dir.
func writeCertificate(t testing.TB, dir string) (path string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	connectortest.Check(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	connectortest.Check(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	connectortest.Check(t, err)
	path = filepath.Join(dir, "server.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	connectortest.Check(t, os.WriteFile(path, text, 0o600))
	info, err := os.Stat(dir)
	connectortest.Check(t, err)
	connectortest.Check(t, os.Chown(path, int(info.Sys().(*syscall.Stat_t).Uid), -1))
	return path
}

// checkTLS uses a database that has a certificate.
func checkTLS(w *world, certificate string) {
	const verify = "'ssl-mode' = 'verify-full'"
	w.there("CREATE TABLE t (id int PRIMARY KEY)")
	w.refuses("CREATE TABLE t"+w.with("", "t", verify), "08006", "certificate")
	w.do("CREATE TABLE t" + w.with("", "t", "'ssl-mode' = 'require'"))
	w.do("CREATE TABLE copy" + w.with("-cdc", "t", verify, "'ssl-root-cert' = '"+certificate+"'"))
	for _, id := range []string{"1", "2"} {
		w.do("INSERT INTO t VALUES (" + id + ")")
		w.eventually("SELECT max(id) FROM copy", id)
		time.Sleep(600 * time.Millisecond) // An idle tick must leave the connection whole.
	}
	w.expect("SELECT state FROM streamsql.jobs WHERE name = 'copy'", "running")
}

func postgresTLS(w *world) {
	certificate := writeCertificate(w, w.there("SHOW data_directory")[0])
	for _, setting := range []string{"ssl_cert_file = 'server.pem'", "ssl_key_file = 'server.pem'", "ssl = on"} {
		w.there("ALTER SYSTEM SET " + setting)
	}
	w.Crash()
	w.Start()
	checkTLS(w, certificate)
}

func mysqlTLS(w *world) {
	certificate, plain := writeCertificate(w, w.TempDir()), w.Database
	defer func() { w.Database = plain }()
	w.Database = testserver.StartMariaDB(w.TB, "--ssl-cert="+certificate, "--ssl-key="+certificate)
	checkTLS(w, certificate)
}
