package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

type messages = []pgproto3.FrontendMessage

var (
	syncMessage = &pgproto3.Sync{}
	bindUnnamed = &pgproto3.Bind{}
	executeAll  = &pgproto3.Execute{}
	copyDone    = &pgproto3.CopyDone{}
)

func query(text string) *pgproto3.Query       { return &pgproto3.Query{String: text} }
func fetch(rows uint32) *pgproto3.Execute     { return &pgproto3.Execute{MaxRows: rows} }
func copyData(data string) *pgproto3.CopyData { return &pgproto3.CopyData{Data: []byte(data)} }

func parse(text string, oids ...uint32) *pgproto3.Parse {
	return &pgproto3.Parse{Query: text, ParameterOIDs: oids}
}

func bind(value string, in, out int16) *pgproto3.Bind {
	return &pgproto3.Bind{Parameters: [][]byte{[]byte(value)}, ParameterFormatCodes: []int16{in}, ResultFormatCodes: []int16{out}}
}

// exchanges are what a client sends in one write, the answers, and what the session must see.
var exchanges = map[string]struct {
	send   messages
	want   string
	events []string
}{
	"simple query": {
		messages{query("count 2; notice hi")},
		"Columns(23,0) 1 2 Done(count) WARNING(hi) Done(notice) Ready(I)",
		[]string{"count last=false", "notice last=true", "sync failed=false"},
	},
	"an error ends a simple query": {messages{query("begin; fail; end")}, "Done(begin) ERROR(22012) Ready(E)", nil},
	"empty queries": {
		messages{query(" ; "), parse(""), bindUnnamed, &pgproto3.Describe{ObjectType: 'P'}, executeAll, syncMessage},
		"EmptyQueryResponse Ready(I) ParseComplete BindComplete NoData EmptyQueryResponse Ready(I)", nil,
	},
	"panics": {
		messages{query("panic"), query("corrupt"), parse("corrupt"), bindUnnamed, fetch(5), syncMessage},
		"ERROR(XX000) Ready(I) Columns(23,0) 1 ERROR(XX000) Ready(I) ParseComplete BindComplete 1 ERROR(XX000) Ready(I)", nil,
	},
	"invalid text": {
		messages{query("\xff"), parse("echo", 25), bind("\xc3", 0, 0), syncMessage, bind("\x00", 1, 0), syncMessage},
		"ERROR(22021) Ready(I) ParseComplete ERROR(22021) Ready(I) ERROR(22021) Ready(I)", nil,
	},
	"inferred parameter": {
		messages{parse("echo"), &pgproto3.Describe{ObjectType: 'S'}, bind("65", 0, 1), &pgproto3.Describe{ObjectType: 'P'}, executeAll, syncMessage},
		`ParseComplete Parameters[20] Columns(20,0) BindComplete Columns(20,1) \x00\x00\x00\x00\x00\x00\x00A Done(echo) Ready(I)`, nil,
	},
	"declared parameter": {
		messages{parse("echo", 26), &pgproto3.Describe{ObjectType: 'S'}, bind("\x00\x00\x00\x07", 1, 0), executeAll,
			&pgproto3.Bind{Parameters: [][]byte{nil}}, executeAll, syncMessage},
		"ParseComplete Parameters[26] Columns(26,0) BindComplete 7 Done(echo) BindComplete NULL Done(echo) Ready(I)",
		[]string{"echo last=false", "echo last=true"},
	},
	"time zone": {
		messages{query("zone Asia/Tokyo"), parse("echo", 1184), bind("2000-01-01 09:00", 0, 1), executeAll, bind("2000-01-01 00:00Z", 0, 0), executeAll, syncMessage},
		`ParameterStatus Done(zone) Ready(I) ParseComplete BindComplete \x00\x00\x00\x00\x00\x00\x00\x00 Done(echo)
		BindComplete 2000-01-01_09:00:00+09 Done(echo) Ready(I)`, nil,
	},
	"an error skips to Sync": {
		messages{parse("fail"), bindUnnamed, executeAll, parse("count 1"), query("count 1"), bindUnnamed, executeAll, syncMessage, query("count 0")},
		"ParseComplete BindComplete ERROR(22012) Ready(I) Columns(23,0) Done(count) Ready(I)",
		[]string{"sync failed=true", "sync failed=false"},
	},
	"Flush":                   {messages{parse("count 1"), &pgproto3.Flush{}}, "ParseComplete", nil},
	"an error needs no Flush": {messages{parse("?")}, "ERROR(42601)", nil},
	"two statements":          {messages{parse("begin; end")}, "ERROR(42601)", nil},
	"unknown parameter type":  {messages{parse("echo", 869)}, "ERROR(0A000)", nil},
	"too few parameters":      {messages{parse("echo"), bindUnnamed}, "ParseComplete ERROR(08P01)", nil},
	"unknown format":          {messages{parse("echo"), bind("1", 2, 0)}, "ParseComplete ERROR(22023)", nil},
	"bad parameter":           {messages{parse("echo"), bind("x", 0, 0)}, "ParseComplete ERROR(22P02)", nil},
	"changed result type":     {messages{parse("change"), bindUnnamed, executeAll}, "ParseComplete BindComplete ERROR(0A000)", nil},
	"a command runs once":     {messages{parse("end"), bindUnnamed, executeAll, executeAll}, "ParseComplete BindComplete Done(end) ERROR(55000)", nil},
	"fast-path function call": {messages{&pgproto3.FunctionCall{}}, "ERROR(0A000) Ready(I)", nil},
	"a result that fits its limit completes": {
		messages{parse("count 1"), bindUnnamed, fetch(1), syncMessage}, "ParseComplete BindComplete 1 Done(count) Ready(I)", nil,
	},
	"named statements": {
		messages{&pgproto3.Parse{Name: "s"}, &pgproto3.Parse{Name: "s"}, syncMessage, &pgproto3.Close{ObjectType: 'S', Name: "s"},
			&pgproto3.Parse{Name: "s"}, query("deallocate s"), &pgproto3.Bind{PreparedStatement: "s"}},
		"ParseComplete ERROR(42P05) Ready(I) CloseComplete ParseComplete Done(deallocate) Ready(I) ERROR(26000)", nil,
	},
	"a limit splits the copies of a row": {
		messages{parse("repeat 3"), bindUnnamed, fetch(2), fetch(2), executeAll, executeAll, syncMessage},
		"ParseComplete BindComplete 1 1 PortalSuspended 1 2 PortalSuspended 2 2 Done(repeat) Done(SELECT_0) Ready(I)", nil,
	},
	"an endless result is suspended at its limit": {
		messages{parse("stream 2"), bindUnnamed, fetch(2), syncMessage, fetch(2)},
		"ParseComplete BindComplete 1 2 PortalSuspended Ready(I) ERROR(34000)",
		[]string{"sync failed=false", "stream ended: the portal was closed"},
	},
	"a portal lasts as long as its transaction": {
		messages{query("begin"), parse("count 9"), &pgproto3.Bind{DestinationPortal: "p"}, &pgproto3.Execute{Portal: "p", MaxRows: 1}, syncMessage,
			query("count 0"), &pgproto3.Execute{Portal: "p", MaxRows: 1}, query("fail"), &pgproto3.Execute{Portal: "p"}, syncMessage},
		`Done(begin) Ready(T) ParseComplete BindComplete 1 PortalSuspended Ready(T)
		Columns(23,0) Done(count) Ready(T) 2 PortalSuspended ERROR(22012) Ready(E) ERROR(25P02) Ready(E)`, nil,
	},
	"copy out": {messages{query("dump 2")}, "CopyOutResponse CopyData(0) CopyData(1) CopyDone Done(dump) Ready(I)", nil},
	"copy in": {
		messages{parse("load"), bindUnnamed, executeAll, syncMessage, copyData("a"), copyData(""), copyData("bc"), copyDone, syncMessage},
		"ParseComplete BindComplete CopyInResponse Done(load) Ready(I)", []string{"loaded 3 bytes: abc"},
	},
	"a copy is not held to the size of a message": {
		messages{query("load"), copyData(strings.Repeat("x", 300_000)), copyDone},
		"CopyInResponse Done(load) Ready(I)", []string{"loaded 300000 bytes: xxxxxxxx"},
	},
	"a copy that is read in part": {
		messages{query("load 1"), copyData("abc"), copyData("d"), copyDone, query("end")},
		"CopyInResponse Done(load) Ready(I) Done(end) Ready(I)", nil,
	},
	"a copy that is called off": {
		messages{query("load"), copyData("a"), &pgproto3.CopyFail{}, copyData("b"), copyDone, query("end")},
		"CopyInResponse ERROR(57014) Ready(I) Done(end) Ready(I)", nil,
	},
	"a query inside a copy": {messages{query("load"), query("end")}, "CopyInResponse FATAL(08P01) EOF", nil},
	"a large message":       {messages{query("end " + strings.Repeat("x", 100_000))}, "Done(end) Ready(I)", nil},
	"Terminate":             {messages{&pgproto3.Terminate{}}, "EOF", []string{"closed"}},
}

func TestExchanges(t *testing.T) {
	for name, exchange := range exchanges {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Config{MaxMessageSize: 200_000})
			f.connect().send(exchange.send...).expect(exchange.want)
			f.expectEvents(exchange.events...)
		})
	}
}

func TestBrokenMessagesEndTheConnection(t *testing.T) {
	f := newFixture(t, Config{})
	for data, want := range map[string]string{
		"!\x00\x00\x00\x04":      "FATAL(08P01) EOF",
		"Q\x00\x00\x00\x03":      "FATAL(08P01) EOF",
		"Q\xff\xff\xff\xff":      "FATAL(08P01) EOF",
		"Q\x7f\xff\xff\xff":      "FATAL(54000) EOF",
		"Q\x00\x00\x00\x05x":     "FATAL(08P01) EOF",
		"B\x00\x00\x00\x05\x00":  "FATAL(08P01) EOF",
		"P\x00\x00\x00\x06\x00x": "FATAL(08P01) EOF",
	} {
		f.connect().write(data).expect(want)
		f.expectEvents("closed")
	}
}

func TestCancelNeedsTheSecret(t *testing.T) {
	f := newFixture(t, Config{})
	c := f.dial().send(startup(pgproto3.ProtocolVersion32)).expect("AuthenticationOk Key(32) Ready(I)")
	cancel := func(secret []byte) {
		f.dial().send(&pgproto3.CancelRequest{ProcessID: c.key.ProcessID, SecretKey: secret}).expect("EOF")
	}
	cancel(c.key.SecretKey) // Nothing is running, and nothing later may suffer.
	c.send(query("stream 1")).expect("Columns(23,0) 1")
	f.expectEvents("stream last=true")

	cancel(make([]byte, 32))
	cancel(c.key.SecretKey[:4])
	c.send(query("count 1")) // By now the monitor may be reading the socket.
	time.Sleep(5 * watchDelay)
	if len(f.events) > 0 {
		t.Fatalf("a wrong secret led to %q", <-f.events)
	}
	cancel(c.key.SecretKey)
	c.expect("ERROR(57014) Ready(I) Columns(23,0) 1 Done(count) Ready(I)")

	c.send(query("repeat 9000000000000")).expect("Columns(23,0) 1")
	cancel(c.key.SecretKey)
	answer := c.receive()
	for answer == "1" {
		answer = c.receive()
	}
	if answer != "ERROR(57014)" {
		t.Fatalf("an endless result ended with %s", answer)
	}
}

func TestClientThatVanishes(t *testing.T) {
	for want, sent := range map[string]messages{
		"wait ended: context canceled":                           {query("count 1"), query("wait"), query("count 1")},
		"stream ended: context canceled":                         {parse("stream 1"), bindUnnamed, fetch(2)},
		"count ended: the portal was closed":                     {parse("count 2"), bindUnnamed, fetch(1)},
		"load ended: connection to client lost during COPY: EOF": {query("load"), copyData("a")},
	} {
		f := newFixture(t, Config{})
		c := f.connect().send(sent...)
		if err := c.socket.(*net.TCPConn).CloseWrite(); err != nil {
			t.Fatal(err)
		}
		f.expectEvents(want, "closed")
	}
}

func TestShutdown(t *testing.T) {
	f := newFixture(t, Config{})
	idle := f.connect()
	busy := f.connect().send(query("stream 0")).expect("Columns(23,0)")
	copying := f.connect().send(query("load")).expect("CopyInResponse")
	f.connect().send(query("repeat 9000000000000")).expect("Columns(23,0)") // It reads no further.
	f.shutdown()
	for _, c := range []*rawClient{idle, busy, copying} {
		c.expect("FATAL(57P01) EOF")
	}
	f.expectEvents("closed", "closed", "closed", "closed")
}

func (f *fixture) pgx(userAndPassword string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(f.t.Context(), "postgres://"+userAndPassword+"@"+f.address+"/db?sslmode=prefer")
	if err == nil {
		f.t.Cleanup(func() { conn.PgConn().Conn().Close() })
	}
	return conn, err
}

func TestErrorFields(t *testing.T) {
	conn, err := newFixture(t, Config{}).pgx("ann")
	if err != nil {
		t.Fatal(err)
	}
	_, err = conn.Exec(t.Context(), "é€ ?")
	want := pgconn.PgError{
		Severity: "ERROR", SeverityUnlocalized: "ERROR", Code: "42601",
		Message: "bad\uFFFD", Detail: "Why.", Hint: "How.", Position: 4,
	}
	if got, ok := errors.AsType[*pgconn.PgError](err); !ok || *got != want {
		t.Errorf("got %#v", err)
	}
}

// FuzzConversation checks that whatever a client sends, the server closes the
// connection after it, and does not panic between statements.
func FuzzConversation(f *testing.F) {
	for _, exchange := range exchanges {
		if data := encode(f, exchange.send...); len(data) < 1000 {
			f.Add(data)
		}
	}
	largeCount := regexp.MustCompile(`[0-9]{5}`) // The fake would obey it.
	hello := encode(f, startup(pgproto3.ProtocolVersion30))
	server := newFixture(f, Config{})
	f.Fuzz(func(t *testing.T, data []byte) {
		if largeCount.Match(data) {
			t.Skip()
		}
		client := *server
		client.t = t
		c := client.dial().write(string(hello) + string(data))
		_ = c.socket.(*net.TCPConn).CloseWrite()
		answers, err := io.ReadAll(c.socket)
		if errors.Is(err, os.ErrDeadlineExceeded) || strings.Contains(string(answers), "FATAL\x00CXX000") {
			t.Fatalf("got %q, %v", answers, err)
		}
	})
}

func BenchmarkPointQuery(b *testing.B) {
	conn, err := newFixture(b, Config{}).pgx("ann")
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		var n int64
		if err := conn.QueryRow(context.Background(), "echo", 1).Scan(&n); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRows(b *testing.B) {
	c := newFixture(b, Config{}).connect()
	b.ReportAllocs()
	c.send(query("repeat 9000000000000"))
	const rowSize = 12
	if _, err := io.CopyN(io.Discard, c.socket, int64(b.N)*rowSize); err != nil {
		b.Fatal(err)
	}
}
