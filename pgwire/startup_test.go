package pgwire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"streamsql/internal/sqlerr"
)

const version30 = pgproto3.ProtocolVersion30

func TestStartup(t *testing.T) {
	f := newFixture(t, Config{})
	for want, message := range map[string]*pgproto3.StartupMessage{
		"Negotiate(30002,[]) AuthenticationOk Key(32) Ready(I)":      startup(version30 + 9999),
		"Negotiate(30000,[_pq_.x]) AuthenticationOk Key(4) Ready(I)": startup(version30, "_pq_.x", "1"),
		"FATAL(0A000) EOF":                  startup(2 << 16),
		"FATAL(28000) EOF":                  startup(version30, "user", ""),
		"AuthenticationOk FATAL(3D000) EOF": startup(version30, "database", "missing"),
	} {
		f.dial().send(message).expect(want)
	}
	f.dial().write("\x00\x00\x00\x05x").expect("FATAL(08P01) EOF")
	f.dial().write(string(binary.BigEndian.AppendUint32(nil, 2*maxLoginMessageSize))).expect("FATAL(54000) EOF")
}

func TestEncryptionIsDeclinedOnce(t *testing.T) {
	c := newFixture(t, Config{}).dial()
	for _, request := range (messages{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}}) {
		var answer [1]byte
		if _, err := io.ReadFull(c.send(request).socket, answer[:]); err != nil || answer[0] != 'N' {
			t.Fatalf("%T: got %q, %v", request, answer, err)
		}
	}
	c.send(&pgproto3.SSLRequest{}).expect("FATAL(0A000) EOF")
}

// startupBodies has | for NUL, and the parameters or the SQLSTATE that should result.
var startupBodies = map[string]string{
	"user|ann||": "map[database:ann user:ann]",
	`user|a|options| -c x=1 -cY=two\ \\words  --z-z=a=b||`:    `map[database:a user:a x:1 y:two \words z_z:a=b]`,
	"user|a|TimeZone|UTC|options|-c timezone=CET -c user=b||": "map[TimeZone:UTC database:a user:a]",
	"user|a|options|-c||":   "42601",
	"user|a|options|-c x||": "42601",
	"user|a|options|-F||":   "42601",
	"user|\xff||":           "22021",
	"user|a|":               "08P01",
	"user||":                "08P01",
	"":                      "08P01",
	"|":                     "28000",
}

func TestStartupParameters(t *testing.T) {
	for body, want := range startupBodies {
		parameters, err := startupParameters([]byte(strings.ReplaceAll(body, "|", "\x00")))
		got := fmt.Sprint(parameters)
		if err != nil {
			got = string(sqlerr.From(err).Code)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func FuzzStartupParameters(f *testing.F) {
	for body := range startupBodies {
		f.Add([]byte(strings.ReplaceAll(body, "|", "\x00")))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if parameters, err := startupParameters(body); err == nil && (parameters["user"] == "" || parameters["database"] == "") {
			t.Fatalf("got %q", parameters)
		}
	})
}

func scramFixture(t *testing.T, password string) *fixture {
	verifier, err := NewVerifier(password)
	if err != nil {
		t.Fatal(err)
	}
	return newFixture(t, Config{Verifier: func(user string) (Verifier, bool) { return verifier, user == "ann" }})
}

func TestSCRAM(t *testing.T) {
	for _, password := range []string{"sésame", "bell\a"} {
		f := scramFixture(t, password)
		if _, err := f.pgx(url.UserPassword("ann", password).String()); err != nil {
			t.Error(err)
		}
		for user, tried := range map[string]string{"ann": "wrong", "bob": password} {
			_, err := f.pgx(url.UserPassword(user, tried).String())
			want := fmt.Sprintf("FATAL: password authentication failed for user %q (SQLSTATE 28P01)", user)
			if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Error() != want {
				t.Errorf("%s: got %v", user, err)
			}
		}
	}
}

func TestSCRAMCannotBeSkipped(t *testing.T) {
	f := scramFixture(t, "sesame")
	for _, answer := range (messages{
		query("count 1"),
		&pgproto3.SASLInitialResponse{AuthMechanism: "PLAIN"},
		&pgproto3.SASLInitialResponse{AuthMechanism: scramMechanism, Data: []byte("nonsense")},
	}) {
		f.dial().send(startup(version30), answer).expect("AuthenticationSASL FATAL(08P01) EOF")
	}
}

func TestUnknownUserHasASteadySalt(t *testing.T) {
	server := NewServer(Config{Verifier: func(string) (Verifier, bool) { return Verifier{}, false }})
	bob, again, eve := server.verifier("bob"), server.verifier("bob"), server.verifier("eve")
	if bob.KeyFactors != again.KeyFactors || bob.Salt == eve.Salt || len(bob.Salt) != scramSaltSize {
		t.Errorf("got the salts %x, %x and %x", bob.Salt, again.Salt, eve.Salt)
	}
}

func TestLoginTimeout(t *testing.T) {
	f := newFixture(t, Config{LoginTimeout: 300 * time.Millisecond})
	loggedIn := f.connect()
	f.dial().write("\x00\x00").expect("FATAL(57014) EOF")
	loggedIn.send(query("end")).expect("Done(end) Ready(I)")
}

func TestConnectionLimit(t *testing.T) {
	f := newFixture(t, Config{MaxConnections: 1})
	first := f.connect()
	f.dial().send(startup(version30)).expect("AuthenticationOk FATAL(53300) EOF")
	first.send(&pgproto3.Terminate{}).expect("EOF")

	f.connect()
	f.dial() // It takes the place for logging in.
	f.dial().expect("FATAL(53300) EOF")
}
