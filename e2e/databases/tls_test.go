package databases

import (
	"time"

	"streamsql/internal/testserver"
)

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
	certificate := testserver.WriteCertificate(w, w.there("SHOW data_directory")[0], testserver.Loopback)
	for _, setting := range []string{"ssl_cert_file = 'server.pem'", "ssl_key_file = 'server.pem'", "ssl = on"} {
		w.there("ALTER SYSTEM SET " + setting)
	}
	w.Crash()
	w.Start()
	checkTLS(w, certificate)
}

func mysqlTLS(w *world) {
	certificate, plain := testserver.WriteCertificate(w, w.TempDir(), testserver.Loopback), w.Database
	defer func() { w.Database = plain }()
	w.Database = testserver.StartMariaDB(w.TB, "--ssl-cert="+certificate, "--ssl-key="+certificate)
	checkTLS(w, certificate)
}
