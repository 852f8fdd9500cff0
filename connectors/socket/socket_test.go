package socket

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/format/csv"
	"streamsql/connectors/format/json"
)

var check, equal = connectortest.Check, connectortest.Equal

// fixture is a table that is being read, and the port that feeds it.
type fixture struct {
	connectortest.Table
	listener net.Listener
	source   connectors.Source
	reader   connectors.Reader
	position []byte
}

// open reads as a job does, or as a query that takes no checkpoints.
func open(t testing.TB, formatName string, job bool) *fixture {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	c := Connector{Formats: format.Registry{"csv": csv.Format, "json": json.Plain}}
	f := &fixture{Table: connectortest.NewTable(c, "n int, s text", "hostname", host, "port", port, "format", formatName), listener: listener}
	f.source, err = c.Source(t.Context(), f.Table.Table, connectors.Scan{Columns: []int{0, 1}, Checkpointed: job})
	check(t, err)
	f.reader, err = f.source.Open(t.Context(), partition, nil)
	check(t, err)
	t.Cleanup(func() { check(t, f.reader.Close()) })
	return f
}

func (f *fixture) accept(t testing.TB, text string) net.Conn {
	conn, err := f.listener.Accept()
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, text)
	check(t, err)
	return conn
}

func (f *fixture) expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for deadline := time.Now().Add(time.Minute); len(got) < len(want) && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		pieces, err := f.Drain(t.Context(), f.reader)
		if got = append(got, connectortest.Join(pieces)...); err != nil {
			got = append(got, connectortest.ErrorLine(err)[:len("error 08006")])
		} else if len(pieces) > 0 {
			f.position = pieces[len(pieces)-1].Position
		}
	}
	equal(t, strings.Split(strings.ReplaceAll(strings.Join(got, "\n"), f.listener.Addr().String(), "ADDRESS"), "\n"), want...)
}

func TestLinesComeAsTheyEnd(t *testing.T) {
	f := open(t, "csv", false)
	conn := f.accept(t, "1,a\n2,")
	f.expect(t, `+ 1 "a"`)
	_, err := io.WriteString(conn, "b\nx,c\n3,unended")
	check(t, err)
	f.expect(t, `+ 2 "b"`, `error 22P02: ADDRESS: line 3, column "n": invalid input syntax for type integer: "x"`)
	check(t, conn.Close())
	f.expect(t, `+ 3 "unended"`)

	f.accept(t, "s,n\nagain,4\n")
	f.expect(t, `+ 4 "again"`)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = f.reader.Read(cancelled)
	connectortest.Fails(t, err, "cancel")
}

func TestAnOutageIsReportedOnceNothingWouldBeLost(t *testing.T) {
	f := open(t, "json", true)
	conn := f.accept(t, `{"n": 1}`+"\n")
	f.expect(t, "+ 1 NULL")
	check(t, f.listener.Close())
	check(t, conn.Close())
	for f.reader.(*reader).trouble.Load() == nil {
		time.Sleep(time.Millisecond)
	}
	_, err := f.reader.Read(t.Context())
	check(t, err)
	f.source.(connectors.Acknowledged).Durable(map[string][]byte{partition: f.position})
	f.expect(t, "error 08006")
	_, err = f.source.Open(t.Context(), partition, []byte{0xff})
	connectortest.Fails(t, err, "invalid position")
}

func TestPlainQueryIsToldOfAnOutage(t *testing.T) {
	f := open(t, "json", false)
	conn := f.accept(t, `{"n": 1}`+"\n")
	check(t, f.listener.Close())
	check(t, conn.Close())
	f.expect(t, "+ 1 NULL", "error 08006")
}

func BenchmarkRead(b *testing.B) {
	const rows = 10_000
	f := open(b, "json", false)
	conn, lines := f.accept(b, ""), []byte(strings.Repeat(`{"n": 123456, "s": "some text of a usual length"}`+"\n", rows))
	go func() {
		for err := error(nil); err == nil; {
			_, err = conn.Write(lines)
		}
	}()
	batch, read := changelog.NewBatch(f.Types()), 0
	for b.ReportAllocs(); b.Loop(); {
		for until := read + rows; read < until; batch.Reset() {
			c, err := f.reader.Read(b.Context())
			if check(b, err); c != nil {
				c.Decode(batch)
				read += batch.Len()
			}
		}
	}
	connectortest.ReportRows(b, read)
}
