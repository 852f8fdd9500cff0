package pgwire

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// fixture is a server on loopback, whose backend is the fixture itself.
type fixture struct {
	t       testing.TB
	address string
	// events says what the sessions see. Only the first few hundred are kept.
	events chan string
	// shutdown returns once the server has stopped.
	shutdown func()
}

func newFixture(t testing.TB, config Config) *fixture {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return serveFixture(t, config, listener)
}

func serveFixture(t testing.TB, config Config, listener net.Listener) *fixture {
	f := &fixture{t: t, address: listener.Addr().String(), events: make(chan string, 256)}
	config.Backend, config.Log = f, slog.New(slog.DiscardHandler)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := NewServer(config).Serve(ctx, listener); err != nil {
			t.Error(err)
		}
	})
	f.shutdown = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(f.shutdown)
	return f
}

func (f *fixture) record(format string, args ...any) {
	if len(f.events) < cap(f.events)/2 {
		f.events <- fmt.Sprintf(format, args...)
	}
}

func (f *fixture) Open(_ context.Context, parameters map[string]string, client Client) (Session, error) {
	if parameters["database"] == "missing" {
		return nil, sqlerr.New(sqlerr.InvalidCatalogName, "no such database")
	}
	return &fakeSession{fixture: f, client: client, status: TxIdle}, nil
}

// fakeSession speaks a toy language: a verb and an argument. See [fakeStatement.Run].
type fakeSession struct {
	*fixture
	client Client
	status TxStatus
}

func (s *fakeSession) Parse(text string) ([]Statement, error) {
	if at := strings.Index(text, "?"); at >= 0 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "bad\x00").WithDetail("Why.").WithHint("How.").At(at + 1)
	}
	var statements []Statement
	for part := range strings.SplitSeq(text, ";") {
		if verb, argument, _ := strings.Cut(strings.TrimSpace(part), " "); verb != "" {
			statements = append(statements, &fakeStatement{s, verb, argument})
		}
	}
	return statements, nil
}

func (s *fakeSession) Sync(_ context.Context, failed bool) (TxStatus, error) {
	s.record("sync failed=%t", failed)
	if failed && s.status == TxOpen {
		s.status = TxFailed
	}
	return s.status, nil
}

func (s *fakeSession) CursorColumns(string) ([]changelog.Column, bool) { return nil, false }

func (s *fakeSession) Close() { s.record("closed") }

type fakeStatement struct {
	*fakeSession
	verb, argument string
}

func columnsOf(types ...changelog.Type) []changelog.Column {
	columns := make([]changelog.Column, len(types))
	for i, t := range types {
		columns[i] = changelog.Column{Name: "c" + strconv.Itoa(i), Type: t}
	}
	return columns
}

var integerColumn = columnsOf(changelog.Int4.Type())

func (s *fakeStatement) Describe(_ context.Context, parameters []changelog.Type) (Description, error) {
	switch s.verb {
	case "echo":
		inferred := changelog.Int8.Type()
		if len(parameters) > 0 && parameters[0].Kind != changelog.Unknown {
			inferred = parameters[0]
		}
		return Description{Parameters: []changelog.Type{inferred}, Columns: columnsOf(inferred)}, nil
	case "count", "stream", "repeat", "change", "corrupt":
		return Description{Columns: integerColumn}, nil
	}
	return Description{}, nil
}

func (s *fakeStatement) Run(ctx context.Context, parameters []*changelog.Vector, last bool, results Results) (string, error) {
	s.record("%s last=%t", s.verb, last)
	err := s.run(ctx, parameters, results)
	s.record("%s ended: %v", s.verb, err)
	return s.verb, err
}

func (s *fakeStatement) run(ctx context.Context, parameters []*changelog.Vector, results Results) error {
	n, _ := strconv.Atoi(s.argument)
	switch s.verb {
	case "echo":
		return sendBatch(results, &changelog.Batch{Cols: parameters, Weights: []int64{1}})
	case "count":
		return sendBatch(results, integers(n, 1))
	case "repeat":
		return sendBatch(results, integers(2, int64(n)))
	case "stream":
		if err := sendBatch(results, integers(n, 1)); err != nil {
			return err
		}
		if err := results.Flush(); err != nil {
			return err
		}
		fallthrough
	case "wait":
		<-ctx.Done()
		return ctx.Err()
	case "change":
		return results.Begin(columnsOf(changelog.Text.Type()))
	case "corrupt": // The encoder panics in the second row.
		b := integers(1, 1)
		b.EndRow(1)
		return sendBatch(results, b)
	case "fail":
		return sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	case "panic":
		panic("oops")
	case "begin":
		s.status = TxOpen
	case "end":
		s.status = TxIdle
	case "notice":
		s.client.Notice("WARNING", sqlerr.New(sqlerr.Warning, "%s", s.argument))
	case "zone":
		s.client.Parameter("TimeZone", s.argument)
	case "deallocate":
		s.client.Deallocate(s.argument)
	case "load":
		return s.load(n)
	case "dump":
		return s.dump(n)
	}
	return nil
}

// load reads a copy, or only so many bytes of it.
func (s *fakeStatement) load(limit int) error {
	reader, err := s.client.CopyIn(1, false)
	if err != nil {
		return err
	}
	if limit > 0 {
		reader = io.LimitReader(reader, int64(limit))
	}
	data, err := io.ReadAll(reader)
	s.record("loaded %d bytes: %.8s", len(data), data)
	return err
}

func (s *fakeStatement) dump(rows int) error {
	writer, err := s.client.CopyOut(1, false)
	for i := 0; i < rows && err == nil; i++ {
		err = writer.WriteRow([]byte(strconv.Itoa(i)))
	}
	return err
}

// integers returns the rows 1 to n.
func integers(n int, weight int64) *changelog.Batch {
	b := changelog.NewBatch(changelog.TypesOf(integerColumn))
	for i := range n {
		b.Cols[0].AppendInt(int64(i + 1))
		b.EndRow(weight)
	}
	return b
}

func sendBatch(results Results, b *changelog.Batch) error {
	if err := results.Begin(columnsOf(b.Types()...)); err != nil {
		return err
	}
	return results.Write(b)
}
