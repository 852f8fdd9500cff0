package security

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"

	"streamsql/internal/testserver"
)

// wire speaks the protocol through a codec that the server does not use.
type wire struct {
	*net.TCPConn
	t        *testing.T
	frontend *pgproto3.Frontend
}

func openWire(t *testing.T, s *testserver.Server) *wire {
	t.Helper()
	socket, err := net.Dial("tcp", s.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	return &wire{socket.(*net.TCPConn), t, pgproto3.NewFrontend(pgproto3.NewChunkReader(socket), socket)}
}

var startup = &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersionNumber, Parameters: map[string]string{"user": "streamsql"}}

func loggedIn(t *testing.T, s *testserver.Server) *wire {
	t.Helper()
	w := openWire(t, s)
	w.send(startup)
	w.expect("AuthenticationOk BackendKeyData I")
	return w
}

func encode(t *testing.T, messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, m := range messages {
		var err error
		if data, err = m.Encode(data); err != nil {
			t.Fatal(err)
		}
	}
	return data
}

func (w *wire) send(messages ...pgproto3.FrontendMessage) { w.write(encode(w.t, messages...)) }

func (w *wire) write(data []byte) {
	if _, err := w.Write(data); err != nil {
		w.t.Fatal(err)
	}
}

// next spells a message: an error by its code, a row by its values, ReadyForQuery by its status,
// a command by its tag and the end of the connection as "closed". It passes over notices and settings.
func (w *wire) next() string {
	message, err := w.frontend.Receive()
	switch m := message.(type) {
	case nil:
		if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // The codec does not wrap it.
			w.t.Fatal(err)
		}
		return "closed"
	case *pgproto3.NoticeResponse, *pgproto3.ParameterStatus:
		return w.next()
	case *pgproto3.ErrorResponse:
		return m.Code
	case *pgproto3.DataRow:
		return string(bytes.Join(m.Values, []byte("|")))
	case *pgproto3.ReadyForQuery:
		return string(m.TxStatus)
	case *pgproto3.CommandComplete:
		return strings.Fields(string(m.CommandTag))[0]
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}

func (w *wire) expect(want string) {
	w.t.Helper()
	var got []string
	for _, word := range strings.Fields(want) {
		if got = append(got, w.next()); got[len(got)-1] != word {
			w.t.Fatalf("got %q, want %q", strings.Join(got, " "), want)
		}
	}
}

// vanish resets the connection, as the system of a client that has crashed does.
func (w *wire) vanish() {
	_ = w.SetLinger(0)
	_ = w.Close()
}

func query(sql string) *pgproto3.Query { return &pgproto3.Query{String: sql} }

func (w *wire) execute(statements ...string) {
	for _, sql := range statements {
		w.send(&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{})
	}
}

func TestErrorsInMidPipeline(t *testing.T) {
	w := loggedIn(t, testserver.Start(t))
	w.send(query("CREATE TABLE t (n int PRIMARY KEY)"))
	w.expect("CREATE I")
	const ran = "ParseComplete BindComplete "
	for failing, answer := range map[string]string{"SELEC": "42601", "TABLE missing": "42P01", "INSERT INTO t VALUES (1)": ran + "23505"} {
		w.execute("INSERT INTO t VALUES (1)", failing, "INSERT INTO t VALUES (2)")
		w.send(query("INSERT INTO t VALUES (3)"), &pgproto3.Sync{})
		w.execute("SELECT count(*) FROM t")
		w.send(&pgproto3.Sync{})
		w.expect(ran + "INSERT " + answer + " I " + ran + "0 SELECT I")
	}

	w.send(&pgproto3.Parse{Name: "s", Query: "SELECT $1::int"},
		&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("x")}}, &pgproto3.Execute{}, &pgproto3.Sync{},
		&pgproto3.Bind{PreparedStatement: "s"}, &pgproto3.Execute{}, &pgproto3.Sync{},
		&pgproto3.Execute{Portal: "missing"}, &pgproto3.Sync{},
		&pgproto3.Bind{PreparedStatement: "s", Parameters: [][]byte{[]byte("7")}}, &pgproto3.Execute{}, &pgproto3.Sync{})
	w.expect("ParseComplete 22P02 I 08P01 I 34000 I BindComplete 7 SELECT I")

	w.execute("BEGIN", "INSERT INTO t VALUES (1), (1)", "COMMIT")
	w.send(&pgproto3.Sync{}, query("SELECT 1"), query("COMMIT"))
	w.expect(ran + "BEGIN " + ran + "23505 E 25P02 E ROLLBACK I")

	w.send(query("COPY t FROM STDIN"), &pgproto3.CopyData{Data: []byte("1\n")}, &pgproto3.CopyFail{Message: "no"}, query("SELECT count(*) FROM t"))
	w.expect("CopyInResponse 57014 I RowDescription 0 SELECT I")
}

func header(kind string, length uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte(kind), length)
}

func TestTruncatedAndOversizedMessages(t *testing.T) {
	s := testserver.Start(t, "--max-message-size", "1MiB")
	bystander := as(t, s, "streamsql")
	bystander.do("CREATE TABLE t (n int)")
	for _, bad := range []struct {
		data []byte
		code string
	}{
		{header("Q", 1<<20+5), "54000"}, {header("B", 1<<31-1), "54000"}, {header("Q", 1<<31), "08P01"}, {header("Q", 3), "08P01"},
		{header("?", 4), "08P01"}, {append(header("Q", 5), 'x'), "08P01"}, {append(header("B", 10), 0, 0, 0, 0, 0, 9), "08P01"},
	} {
		w := loggedIn(t, s)
		w.write(bad.data)
		w.expect(bad.code + " closed")
	}
	for length, code := range map[uint32]string{0: "08P01", 4: "08P01", 1 << 20: "54000"} {
		w := openWire(t, s)
		w.write(header("", length))
		w.expect(code + " closed")
	}

	// The insert commits only with its Sync, so no shorter part of this may leave a row.
	whole := encode(t, startup, &pgproto3.Parse{Query: "INSERT INTO t VALUES ($1)"}, &pgproto3.Bind{Parameters: [][]byte{[]byte("1")}},
		&pgproto3.Execute{}, &pgproto3.Sync{})
	for length := range whole {
		w := openWire(t, s)
		w.write(whole[:length])
		_ = w.CloseWrite()
		for w.next() != "closed" {
		}
	}
	bystander.sees("SELECT count(*) FROM t", "0")
}

func TestLoginIsTimed(t *testing.T) {
	s := testserver.Start(t, "--login-timeout", "50ms")
	silent, slow := openWire(t, s), openWire(t, s)
	slow.write(encode(t, startup)[:6])
	silent.expect("57014 closed")
	slow.expect("57014 closed")
}

// profile returns a number from one of the server's profiles.
func profile(t *testing.T, s *testserver.Server, page, pattern string) int {
	t.Helper()
	response, err := http.Get(s.HTTP() + "/debug/pprof/" + page)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	match := regexp.MustCompile(pattern).FindSubmatch(body)
	if match == nil {
		t.Fatalf("the profile is %.200s", body)
	}
	n, _ := strconv.Atoi(string(match[1]))
	return n
}

func TestVanishingClientsLeaveNothingBehind(t *testing.T) {
	s := testserver.Start(t, "--http", "127.0.0.1:0")
	c := as(t, s, "streamsql")
	c.do("CREATE TABLE loaded (n int PRIMARY KEY, pad text); CREATE TABLE t AS SELECT n, repeat('x', 200) || n AS pad FROM generate_series(1, 10000) g(n)", "CHECKPOINT")
	var rows []byte
	for n := range 10_000 {
		rows = fmt.Appendf(rows, "%d\t%0200d\n", n, n)
	}
	const grouped = "(SELECT pad, count(*) FROM t GROUP BY pad)"
	vanishAll := func() {
		for sql, answer := range map[string]string{
			"COPY loaded FROM STDIN":                                             "CopyInResponse",
			"COPY (SELECT * FROM t, t u) TO STDOUT":                              "CopyOutResponse CopyData",
			"COPY (SUBSCRIBE " + grouped + ") TO STDOUT":                         "CopyOutResponse CopyData",
			"SUBSCRIBE " + grouped + " WITH (snapshot = false)":                  "RowDescription",
			"DECLARE c CURSOR FOR SUBSCRIBE " + grouped + "; MOVE 1 c":           "DECLARE MOVE I",
			"BEGIN; DECLARE c CURSOR FOR " + grouped + "; INSERT INTO t TABLE t": "BEGIN DECLARE INSERT T",
		} {
			w := loggedIn(t, s)
			w.send(query(sql))
			if w.expect(answer); answer == "CopyInResponse" {
				w.send(&pgproto3.CopyData{Data: rows})
				w.write(header("d", 100))
			}
			w.vanish()
		}
		testserver.Until(t, "the sessions have ended", func() bool { return c.do("SELECT count(*) FROM pg_stat_activity") == "1" })
	}
	goroutines := func() int { return profile(t, s, "goroutine?debug=1", `total (\d+)`) }
	heap := func() int { return profile(t, s, "heap?debug=1&gc=1", `# HeapAlloc = (\d+)`) }

	vanishAll()
	goroutinesBefore, heapBefore := goroutines(), heap()
	for range 5 {
		vanishAll() // Each client has at least 2 MB of state.
	}
	testserver.Until(t, "the goroutines have ended", func() bool { return goroutines() <= goroutinesBefore })
	testserver.Until(t, "the memory is free", func() bool { return heap() < heapBefore+4<<20 })
	c.sees("SELECT (SELECT count(*) FROM loaded), count(*) FROM t", "0|10000")
	c.do("SET lock_timeout = '1min'; INSERT INTO loaded VALUES (1, '')")
}
