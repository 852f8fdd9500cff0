package pgwire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const patience = 20 * time.Second

// expectEvents waits for the events in order, and passes over others.
func (f *fixture) expectEvents(events ...string) {
	f.t.Helper()
	var seen []string
	for len(events) > 0 {
		select {
		case event := <-f.events:
			if seen = append(seen, event); event == events[0] {
				events = events[1:]
			}
		case <-time.After(patience):
			f.t.Fatalf("wanted the event %q, saw %q", events[0], seen)
		}
	}
}

// rawClient sends messages as they are, and sums up the answers as text.
type rawClient struct {
	t        testing.TB
	socket   net.Conn
	frontend *pgproto3.Frontend
	key      pgproto3.BackendKeyData
}

func (f *fixture) dial() *rawClient {
	f.t.Helper()
	socket, err := net.Dial("tcp", f.address)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(patience))
	return &rawClient{t: f.t, socket: socket, frontend: pgproto3.NewFrontend(socket, socket)}
}

func startup(version uint32, parameters ...string) *pgproto3.StartupMessage {
	message := &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{"user": "ann"}}
	for i := 0; i < len(parameters); i += 2 {
		message.Parameters[parameters[i]] = parameters[i+1]
	}
	return message
}

func (f *fixture) connect() *rawClient {
	f.t.Helper()
	return f.dial().send(startup(pgproto3.ProtocolVersion30)).expect("AuthenticationOk Key(4) Ready(I)")
}

// send writes the messages all at once.
func (c *rawClient) send(messages ...pgproto3.FrontendMessage) *rawClient {
	c.t.Helper()
	return c.write(string(encode(c.t, messages...)))
}

func encode(t testing.TB, messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, message := range messages {
		var err error
		if data, err = message.Encode(data); err != nil {
			t.Fatal(err)
		}
	}
	return data
}

func (c *rawClient) write(data string) *rawClient {
	c.t.Helper()
	if _, err := c.socket.Write([]byte(data)); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// expect reads one answer for each word of want.
func (c *rawClient) expect(want string) *rawClient {
	c.t.Helper()
	words := strings.Fields(want)
	for i, word := range words {
		if got := c.receive(); got != word {
			c.t.Fatalf("after %q: wanted %s, got %s", words[:i], word, got)
		}
	}
	return c
}

func (c *rawClient) receive() string {
	message, err := c.frontend.Receive()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "timeout"
	} else if err != nil {
		return "EOF"
	}
	switch m := message.(type) {
	case *pgproto3.BackendKeyData:
		c.key = *m
		return fmt.Sprintf("Key(%d)", len(m.SecretKey))
	case *pgproto3.NegotiateProtocolVersion:
		return fmt.Sprintf("Negotiate(%x,%s)", m.NewestMinorProtocol, m.UnrecognizedOptions)
	case *pgproto3.ReadyForQuery:
		return fmt.Sprintf("Ready(%c)", m.TxStatus)
	case *pgproto3.ErrorResponse:
		return fmt.Sprintf("%s(%s)", m.Severity, m.Code)
	case *pgproto3.NoticeResponse:
		return fmt.Sprintf("%s(%s)", m.Severity, m.Message)
	case *pgproto3.ParameterDescription:
		return fmt.Sprintf("Parameters%d", m.ParameterOIDs)
	case *pgproto3.RowDescription:
		return fmt.Sprintf("Columns(%d,%d)", m.Fields[0].DataTypeOID, m.Fields[0].Format)
	case *pgproto3.DataRow:
		if m.Values[0] == nil {
			return "NULL"
		}
		return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", m.Values[0]), `"`), " ", "_")
	case *pgproto3.CopyData:
		return fmt.Sprintf("CopyData(%s)", m.Data)
	case *pgproto3.CommandComplete:
		return fmt.Sprintf("Done(%s)", strings.ReplaceAll(string(m.CommandTag), " ", "_"))
	}
	return reflect.TypeOf(message).Elem().Name()
}
