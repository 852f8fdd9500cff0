// Package print is the sink that writes each change to the server's output, as
// "+I[1, abc]". It writes at once, so a job that recovers prints some rows again.
package print

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/internal/direct"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	identifier    = option.String("print-identifier", "Begins each line, followed by `> `.")
	standardError = option.Bool("standard-error", "Write to standard error, and not standard output.").Default("false")

	// Options are the connector's options.
	Options = option.Set{identifier, standardError, option.NoEffect("sink.parallelism")}
)

// Connector is the print connector.
type Connector struct {
	direct.WriteOnly
	Stdout, Stderr io.Writer
	// mu keeps the lines of different writers apart.
	mu sync.Mutex
}

// Describe checks the table's options.
func (*Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	return direct.Describe(t, Options)
}

// Sink opens the table for writing.
func (c *Connector) Sink(_ context.Context, t connectors.Table, _ connectors.Output) (connectors.Sink, error) {
	return &sink{connector: c, table: t}, nil
}

type sink struct {
	direct.Phases
	connector *Connector
	table     connectors.Table
}

func (s *sink) Writer(int, uint64) (connectors.Writer, error) {
	w := &writer{mu: &s.connector.mu, out: s.connector.Stdout}
	if standardError.Get(s.table.Options) {
		w.out = s.connector.Stderr
	}
	if name := identifier.Get(s.table.Options); name != "" {
		w.prefix = name + "> "
	}
	for _, c := range s.table.Columns {
		w.formats = append(w.formats, pgtext.Formatter(c.Type, cmp.Or(s.table.Zone, time.UTC)))
	}
	return w, nil
}

type writer struct {
	direct.Phases
	mu      *sync.Mutex
	out     io.Writer
	prefix  string
	formats []func([]byte, *changelog.Vector, int) []byte
	lines   []byte
}

func (*writer) TakesDimensions() {}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) error {
	lines := w.lines[:0]
	for i := range b.Len() {
		op := changelog.Insert
		if ops != nil {
			op = ops[i]
		}
		lines = append(append(append(lines, w.prefix...), op.String()...), '[')
		for c, v := range b.Cols {
			if c > 0 {
				lines = append(lines, ", "...)
			}
			if v.IsNull(i) {
				lines = append(lines, "null"...)
			} else {
				lines = w.formats[c](lines, v, i)
			}
		}
		lines = append(lines, "]\n"...)
	}
	w.lines = lines
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := w.out.Write(lines); err != nil {
		return sqlerr.New(sqlerr.IOError, "could not print rows: %w", err)
	}
	return nil
}
