// Package datagen is the source that makes up rows.
//
// Row n is a function of the seed and n alone, but for times, which follow the
// clock. So a position is a count, and chunks are made on any worker.
package datagen

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/internal/direct"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

var (
	rowsPerSecond = option.Int("rows-per-second", "How fast rows come.", 1, math.MaxInt64).Default("10000")
	numberOfRows  = option.Int("number-of-rows", "How many rows there are. Without it, they end only with a sequence.", 0, math.MaxInt64)
	seed          = option.String("seed", "Tables with the same seed and columns have the same rows. The default is the table's name.")

	// Options are the connector's options.
	Options = option.Set{
		rowsPerSecond, numberOfRows, seed, fieldKind, fieldMin, fieldMax, fieldMaxPast, fieldLength, fieldVarLen,
		fieldNullRate, fieldStart, fieldEnd, option.NoEffect("scan.parallelism"),
	}
)

// Connector is the datagen connector.
type Connector struct {
	direct.ReadOnly
	// Now is the clock; nil is the real one.
	Now func() time.Time
}

// endless is the number of rows, or of values, that never end.
const endless = math.MaxInt64

// recipe is a table whose options have been checked.
type recipe struct {
	fields  []*field
	rows    int64
	notices []string
}

func check(t connectors.Table) (*recipe, error) {
	notices, err := Options.Check(t.Options)
	if err = cmp.Or(err, direct.NoMetadata(t)); err != nil {
		return nil, err
	}
	b := builder{options: t.Options, unused: Options.Parts(t.Options), seed: xxh3.HashString(cmp.Or(seed.Get(t.Options), t.Name)), zone: cmp.Or(t.Zone, time.UTC)}
	r := &recipe{notices: notices, rows: endless}
	for _, c := range t.Columns {
		f, err := b.field(c.Label(), c.Type)
		if err != nil {
			return nil, err
		}
		r.fields, r.rows = append(r.fields, f), min(r.rows, f.values)
	}
	if len(b.unused) > 0 {
		return nil, b.misplaced(slices.Min(slices.Collect(maps.Keys(b.unused))))
	}
	if numberOfRows.IsSet(t.Options) {
		r.rows = min(r.rows, numberOfRows.Get(t.Options))
	}
	return r, nil
}

// Describe checks the table's options and columns.
func (Connector) Describe(t connectors.Table) (connectors.Traits, error) {
	r, err := check(t)
	if err != nil {
		return connectors.Traits{}, err
	}
	return connectors.Traits{Readable: true, Bounded: r.rows != endless, Notices: r.notices}, nil
}

// Source opens the table for reading.
func (c Connector) Source(_ context.Context, t connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	r, err := check(t)
	if err != nil {
		return nil, err
	}
	s := &source{rows: r.rows, rate: float64(rowsPerSecond.Get(t.Options)), now: c.Now, chunkRows: changelog.BatchRows}
	if s.now == nil {
		s.now = time.Now
	}
	size := 1
	for _, i := range scan.Columns {
		s.fields, size = append(s.fields, r.fields[i]), size+r.fields[i].size
	}
	s.chunkRows = min(s.chunkRows, max(1, int64(changelog.BatchBytes/size)))
	return s, nil
}

type source struct {
	fields          []*field
	rows, chunkRows int64
	rate            float64
	now             func() time.Time
}

func (s *source) Partitions(context.Context) ([]string, error) { return []string{"0"}, nil }

func (s *source) Poll() time.Duration {
	return min(max(time.Duration(float64(time.Second)/s.rate), 10*time.Millisecond), 100*time.Millisecond)
}

func (s *source) Open(_ context.Context, _ string, position []byte) (connectors.Reader, error) {
	r := &reader{source: s, allowance: 1, last: s.now()}
	if position != nil {
		var size int
		if r.next, size = binary.Varint(position); size != len(position) || size == 0 || r.next < 0 {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "invalid position in generated rows: %x", position)
		}
	}
	return r, nil
}

func (s *source) Close() error { return nil }

type reader struct {
	*source
	next int64
	// allowance is the number of rows that were due at the time last. It holds at most a second's.
	allowance float64
	last      time.Time
}

func (r *reader) Read(ctx context.Context) (connectors.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.next >= r.rows {
		return nil, io.EOF
	}
	now := r.now()
	r.allowance, r.last = min(r.allowance+now.Sub(r.last).Seconds()*r.rate, r.rate+1), now
	// Waiting for a few rows keeps a busy caller from taking them one by one.
	n := int64(min(r.allowance, float64(min(r.chunkRows, r.rows-r.next))))
	if n < max(1, min(int64(r.rate/200), r.chunkRows, r.rows-r.next)) {
		return nil, nil
	}
	c := &chunk{fields: r.fields, from: r.next, to: r.next + n, now: now}
	r.next, r.allowance = c.to, r.allowance-float64(n)
	return c, nil
}

type chunk struct {
	fields   []*field
	from, to int64
	now      time.Time
}

func (c *chunk) Decode(out *changelog.Batch) []connectors.BadRecord {
	for i, f := range c.fields {
		f.fill(out.Cols[i], uint64(c.from), int(c.to-c.from), c.now)
	}
	for range c.to - c.from {
		out.EndRow(1)
	}
	return nil
}

func (c *chunk) Locate(row int) connectors.BadRecord {
	return connectors.BadRecord{Place: fmt.Sprintf("generated row %d", c.from+int64(row)+1)}
}

func (c *chunk) Position() []byte { return binary.AppendVarint(nil, c.to) }

func (c *chunk) Release() {}
