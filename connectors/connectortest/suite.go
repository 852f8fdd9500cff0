package connectortest

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors"
)

// Table is an outside table under test.
type Table struct {
	Connector connectors.Connector
	connectors.Table
}

// NewTable returns a table "t". Options are keys and values in turn.
func NewTable(c connectors.Connector, columns string, options ...string) Table {
	table := connectors.Table{Name: "t", Columns: Columns(columns), Options: map[string]string{}, Log: slog.New(slog.DiscardHandler)}
	for pair := range slices.Chunk(options, 2) {
		table.Options[pair[0]] = pair[1]
	}
	return Table{c, table}
}

// Types returns the types of all columns, metadata included.
func (t Table) Types() []changelog.Type {
	types := changelog.TypesOf(t.Columns)
	for _, m := range t.Metadata {
		types = append(types, m.Type)
	}
	return types
}

// Source opens the table to read all its columns.
func (t Table) Source(ctx context.Context, upToNow bool) (connectors.Source, error) {
	scan := connectors.Scan{UpToNow: upToNow}
	for i := range t.Types() {
		scan.Columns = append(scan.Columns, i)
	}
	return t.Connector.Source(ctx, t.Table, scan)
}

// Piece is one chunk, decoded.
type Piece struct {
	// Lines spell the rows, and then the bad records.
	Lines    []string
	Position []byte
}

// Drain reads until there is nothing more, for now or for good.
func (t Table) Drain(ctx context.Context, r connectors.Reader) (pieces []Piece, err error) {
	for b := changelog.NewBatch(t.Types()); ; b.Reset() {
		chunk, err := r.Read(ctx)
		if connectors.Ended(err) {
			return pieces, nil
		} else if chunk == nil {
			return pieces, err
		}
		bad := chunk.Decode(b)
		lines := Lines(b)
		for _, record := range bad {
			lines = append(lines, ErrorLine(record.Err))
		}
		chunk.Release()
		pieces = append(pieces, Piece{lines, chunk.Position()})
	}
}

// Join returns the lines of all pieces.
func Join(pieces []Piece) (lines []string) {
	for _, p := range pieces {
		lines = append(lines, p.Lines...)
	}
	return lines
}

// Read spells all that the table holds now. An error is the last line.
func (t Table) Read(ctx context.Context) (lines []string) {
	source, err := t.Source(ctx, true)
	if err != nil {
		return []string{ErrorLine(err)}
	}
	defer source.Close()
	names, err := source.Partitions(ctx)
	for i := 0; i < len(names) && err == nil; i++ {
		var pieces []Piece
		pieces, err = t.readFrom(ctx, source, names[i], nil)
		lines = append(lines, Join(pieces)...)
	}
	if err != nil {
		return append(lines, ErrorLine(err))
	}
	return lines
}

func (t Table) readFrom(ctx context.Context, source connectors.Source, name string, position []byte) ([]Piece, error) {
	r, err := source.Open(ctx, name, position)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return t.Drain(ctx, r)
}

// Check ends the test if there is an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Gzipped returns a text as gzip packs it.
func Gzipped(tb testing.TB, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	Check(tb, errors.Join(err, w.Close()))
	return packed.String()
}

// Equal fails the test at the first line that differs.
func Equal(tb testing.TB, got []string, want ...string) {
	tb.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			tb.Fatalf("line %d:\n got %s\nwant %s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		tb.Fatalf("got %d lines, want %d; the first extra one is %s", len(got), len(want),
			slices.Concat(got[min(len(got), len(want)):], want[min(len(got), len(want)):])[0])
	}
}

// TestSource checks a bounded table that holds several chunks: reading resumes
// after each of them, and stops when it is cancelled.
func TestSource(t *testing.T, table Table) {
	ctx := t.Context()
	open := func() connectors.Source {
		source, err := table.Source(ctx, true)
		Check(t, err)
		t.Cleanup(func() { Check(t, source.Close()) })
		return source
	}
	names, err := open().Partitions(ctx)
	Check(t, err)
	chunks := 0
	for _, name := range names {
		pieces, err := table.readFrom(ctx, open(), name, nil)
		Check(t, err)
		chunks = max(chunks, len(pieces))
		for i, piece := range pieces {
			rest, err := table.readFrom(ctx, open(), name, piece.Position)
			Check(t, err)
			Equal(t, Join(rest), Join(pieces[i+1:])...)
		}
		if _, err := open().Open(ctx, name, []byte{0xff}); err == nil {
			t.Error("a damaged position was taken")
		}
		r, err := open().Open(ctx, name, nil)
		Check(t, err)
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		if _, err := r.Read(cancelled); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled read returned %v", err)
		}
	}
	if chunks < 3 {
		t.Fatalf("the largest partition has %d chunks, too few to test resuming", chunks)
	}
}

// Output describes a job that writes the table's first n columns, metadata included.
func (t Table) Output(incarnation string, mode changelog.Mode, n int) connectors.Output {
	output := connectors.Output{Incarnation: incarnation, Mode: mode}
	for i := range n {
		output.Columns = append(output.Columns, i)
	}
	return output
}

// Write runs a job that writes one batch and ends.
func (t Table) Write(ctx context.Context, incarnation string, b *changelog.Batch, ops []changelog.Op) error {
	sink, err := t.Connector.Sink(ctx, t.Table, t.Output(incarnation, changelog.Retract, len(b.Cols)))
	if err != nil {
		return err
	}
	defer sink.Close()
	if err := sink.Recover(ctx, nil); err != nil {
		return err
	}
	w, err := sink.Writer(0, 1)
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.Write(b, ops); err != nil {
		return err
	}
	prepared, err := w.Prepare(1, true)
	if err == nil && prepared.Sync != nil {
		err = prepared.Sync()
	}
	if err != nil {
		return err
	}
	return sink.Commit(ctx, [][]byte{prepared.Receipt})
}

// TestSink checks that a table which can be read back gets each row exactly once,
// wherever its job is killed, and shows none before its checkpoint is stored.
// NewTable returns an empty table, whose columns can all hold a small number.
func TestSink(t *testing.T, newTable func(t *testing.T) Table) {
	TestSinkReadBy(t, func(t *testing.T) (Table, func() []string) {
		table := newTable(t)
		return table, func() []string { return table.Read(t.Context()) }
	})
}

// TestSinkReadBy is [TestSink] for a table that comes with a function to spell its rows.
func TestSinkReadBy(t *testing.T, newTable func(t *testing.T) (Table, func() []string)) {
	for killAt := 0; ; killAt++ {
		j := &job{t: t, steps: killAt}
		j.table, j.read = newTable(t)
		killed := !j.run()
		// The second run is killed too, soon after it recovers.
		for _, j.steps = range []int{killAt % 4, -1} {
			j.run()
		}
		j.checkVisible(true)
		if !killed {
			return
		}
	}
}

// job plays the engine's part.
type job struct {
	t     *testing.T
	table Table
	read  func() []string
	// steps is how many more steps it lives for, or negative for no limit.
	steps int
	// These are its last stored checkpoint.
	sequence uint64
	receipts [][]byte
	rows     []string
}

const (
	checkpoints = 3
	lanes       = 2
)

func (j *job) lives() bool {
	j.checkVisible(false)
	j.steps--
	return j.steps != -1
}

// checkVisible checks that the table shows only checkpointed rows, each once, and all of them if complete.
func (j *job) checkVisible(complete bool) {
	got, want := j.read(), slices.Clone(j.rows)
	slices.Sort(got)
	slices.Sort(want)
	if !complete {
		want = slices.DeleteFunc(want, func(row string) bool { return !slices.Contains(got, row) })
	}
	Equal(j.t, got, want...)
}

// run goes on from the last checkpoint, and reports whether it reached the end. Nothing is closed if it is killed.
func (j *job) run() bool {
	t, ctx := j.t, j.t.Context()
	sink, err := j.table.Connector.Sink(ctx, j.table.Table, j.table.Output("job-1", changelog.Append, len(j.table.Columns)))
	Check(t, err)
	Check(t, sink.Recover(ctx, j.receipts))
	var writers [lanes]connectors.Writer
	for lane := range writers {
		writers[lane], err = sink.Writer(lane, j.sequence+1)
		Check(t, err)
	}
	for j.sequence < checkpoints {
		var receipts [][]byte
		var rows []string
		for lane, w := range writers {
			b := j.batch(lane)
			if Check(t, w.Write(b, nil)); !j.lives() {
				return false
			}
			prepared, err := w.Prepare(j.sequence+1, j.sequence+1 == checkpoints)
			if Check(t, err); prepared.Sync != nil {
				Check(t, prepared.Sync())
			}
			receipts, rows = append(receipts, prepared.Receipt), append(rows, Lines(b)...)
		}
		if !j.lives() {
			return false
		}
		j.sequence, j.receipts, j.rows = j.sequence+1, receipts, append(j.rows, rows...)
		for _, some := range [][][]byte{nil, receipts[:1], receipts, receipts} {
			if Check(t, sink.Commit(ctx, some)); !j.lives() {
				return false
			}
		}
	}
	for _, w := range writers {
		Check(t, w.Close())
	}
	Check(t, sink.Close())
	return true
}

// batch returns a lane's rows for the next checkpoint. Its first column is unique, and the others repeat.
func (j *job) batch(lane int) *changelog.Batch {
	var rows [][]string
	for i := range 3 {
		row := slices.Repeat([]string{strconv.Itoa(i % 2)}, len(j.table.Columns))
		row[0] = strconv.Itoa(int(j.sequence)*100 + lane*10 + i)
		rows = append(rows, row)
	}
	return Batch(j.t, j.table.Columns, rows...)
}
