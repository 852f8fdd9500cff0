package faults

import (
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// world is an outside system, which outlives servers. Its source has the numbers from 1 up to
// available, and its sinks keep progress marks, as those of Kafka and PostgreSQL do.
type world struct {
	mu        sync.Mutex
	available int64
	// forgotten is how many of the first numbers are gone.
	forgotten int64
	// written has each table's changes, as in "+(1,a)".
	written map[string][]string
	marks   map[string]uint64
	// panicIn names the method that panics, and failIn the one that cannot connect, if any.
	panicIn, failIn string
}

func newWorld() *world { return &world{written: map[string][]string{}, marks: map[string]uint64{}} }

func (w *world) change(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// take returns a table's changes since the last call, sorted.
func (w *world) take(table string) (changes string) {
	w.change(func() {
		changes = strings.Join(slices.Sorted(slices.Values(w.written[table])), " ")
		delete(w.written, table)
	})
	return changes
}

// link is one server's connector to a world. Cut is under the world's lock.
type link struct {
	*world
	cut bool
}

// reach runs f in the world, on behalf of a method.
func (l *link) reach(method string, f func()) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.panicIn == method {
		panic("a fault in " + method)
	}
	if l.cut || l.failIn == method {
		return sqlerr.New(sqlerr.ConnectionFailure, "the link is cut")
	}
	f()
	return nil
}

func (l *link) Describe(connectors.Table) (connectors.Traits, error) {
	return connectors.Traits{Readable: true, HasNow: true, Writes: []changelog.Mode{changelog.Retract, changelog.Append}}, nil
}

func (l *link) Source(_ context.Context, _ connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	return &numbers{link: l, ends: scan.UpToNow}, l.reach("Source", func() {})
}

func (l *link) Sink(_ context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	return &sink{link: l, table: t.Name, incarnation: output.Incarnation}, l.reach("Sink", func() {})
}

// numbers is the source, its reader at some position, and a chunk of the numbers after one and up to another.
type numbers struct {
	*link
	ends        bool
	after, upTo int64
}

func (*numbers) Partitions(context.Context) ([]string, error) { return []string{"all"}, nil }
func (*numbers) Poll() time.Duration                          { return 5 * time.Millisecond }
func (*numbers) Close() error                                 { return nil }
func (*numbers) Release()                                     {}
func (*numbers) Locate(int) connectors.BadRecord              { return connectors.BadRecord{} }
func (n *numbers) Position() []byte                           { return binary.AppendVarint(nil, n.upTo) }

func (n *numbers) Open(_ context.Context, _ string, position []byte) (connectors.Reader, error) {
	reader := *n
	if reader.upTo, _ = binary.Varint(position); position == nil {
		n.change(func() { reader.upTo = n.forgotten })
	}
	return &reader, nil
}

func (n *numbers) Forgot(context.Context, []byte, []string) (forgot bool, _ error) {
	err := n.reach("Forgot", func() { forgot = n.forgotten > 0 })
	return forgot, err
}

func (n *numbers) Read(context.Context) (connectors.Chunk, error) {
	err := n.reach("Read", func() { n.after, n.upTo = n.upTo, min(n.upTo+5, n.available) })
	switch {
	case err == nil && n.after < n.upTo:
		return new(*n), nil
	case err == nil && n.ends:
		return nil, io.EOF
	}
	return nil, err
}

func (n *numbers) Decode(out *changelog.Batch) []connectors.BadRecord {
	_ = n.reach("Decode", func() {}) // What has been read needs no link.
	for number := n.after + 1; number <= n.upTo; number++ {
		for _, v := range out.Cols {
			v.Words = append(v.Words, number)
		}
		out.EndRow(1)
	}
	return nil
}

// sink is also its own writer. A receipt is a sequence number and the changes.
type sink struct {
	*link
	table, incarnation string
	pending            []string
}

func (*sink) Serial() bool                                    { return true }
func (*sink) Close() error                                    { return nil }
func (s *sink) Writer(int, uint64) (connectors.Writer, error) { return s, nil }

func (s *sink) Write(b *changelog.Batch, ops []changelog.Op) error {
	return s.reach("Write", func() {
		for i := range b.Len() {
			sign := "+"
			if ops != nil && !ops[i].Adds() {
				sign = "-"
			}
			s.pending = append(s.pending, sign+pgtext.Row(b.Cols, i, time.UTC))
		}
	})
}

func (s *sink) Prepare(sequence uint64, _ bool) (p connectors.Prepared, _ error) {
	if len(s.pending) > 0 {
		p.Receipt, s.pending = append(binary.BigEndian.AppendUint64(nil, sequence), strings.Join(s.pending, "\n")...), nil
		p.Sync = func() error { return s.reach("Sync", func() {}) }
	}
	return p, nil
}

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error { return s.Commit(ctx, receipts) }

func (s *sink) Commit(_ context.Context, receipts [][]byte) error {
	if len(receipts) == 0 {
		return nil
	}
	return s.reach("Commit", func() {
		if sequence := binary.BigEndian.Uint64(receipts[0]); sequence > s.marks[s.incarnation] {
			s.marks[s.incarnation] = sequence
			s.written[s.table] = append(s.written[s.table], strings.Split(string(receipts[0][8:]), "\n")...)
		}
	})
}
