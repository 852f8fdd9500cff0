package filesystem

import (
	"errors"
	"fmt"
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/connectors/format/parquet"
	"streamsql/internal/sqlerr"
)

// parquetPass reads a Parquet file. Its position has a row's number, and the hash of the footer as its Tail.
type parquetPass struct {
	*version
	values []*changelog.Vector
	file   *parquet.File
}

func (p *parquetPass) next(at *position) (_ connectors.Chunk, err error) {
	if p.file == nil {
		if p.isExcluded() {
			return nil, nil
		}
		if p.file, err = p.source.columnar.Open(p, p.size, p.source.selection(at.Offset)); err != nil {
			return nil, p.failure(err)
		}
		if at.Offset > 0 && at.Tail.Hash != p.file.Identity {
			return nil, changed(p.name, "replaced", at.Offset, "rows")
		}
	}
	run, err := p.file.Next()
	if err != nil {
		return nil, p.failure(err)
	}
	at.Offset, at.Tail.Hash, at.Exhausted = run.First+int64(run.Rows), p.file.Identity, run.Last
	return &parquetChunk{source: p.source, name: p.name, values: p.values, run: run, next: *at}, nil
}

// failure places an error in the file. It returns nil for one that only says that there is nothing more.
func (p *parquetPass) failure(err error) error {
	if failure, isIO := errors.AsType[unreadable](err); isIO {
		return failure.cause
	}
	if connectors.Ended(err) || errors.Is(err, parquet.ErrUnfinished) && (p.size == 0 || p.source.watched && p.source.bucket == nil) {
		return nil
	}
	return format.Placed(sqlerr.From(err), fmt.Sprintf("file %q", p.name), "")
}

// isExcluded reports whether the file's folder shows that none of its rows is wanted.
func (p *parquetPass) isExcluded() bool {
	return slices.ContainsFunc(p.source.filters, func(f connectors.Filter) bool {
		i := slices.Index(p.source.scanned, f.Column)
		if i < 0 || p.values[i] == nil {
			return false
		} else if p.values[i].IsNull(0) {
			return f.Test != connectors.IsNull
		}
		return f.Excludes(p.values[i], p.values[i])
	})
}

// selection says what the scan wants of the columns that files hold.
func (s *source) selection(from int64) parquet.Selection {
	want := parquet.Selection{From: from}
	for column, output := range s.outputs {
		if output >= 0 {
			want.Columns = append(want.Columns, column)
		}
	}
	for _, f := range s.filters {
		if f.Column = slices.Index(s.carried, f.Column); f.Column >= 0 {
			want.Filters = append(want.Filters, f)
		}
	}
	return want
}

type parquetChunk struct {
	*source
	name   string
	values []*changelog.Vector
	run    *parquet.Run
	next   position
	// cols are the decoded columns. Kept has the rows of them that are in the batch, or is nil if all are.
	cols []*changelog.Vector
	kept []int32
}

func (c *parquetChunk) Decode(out *changelog.Batch) (bad []connectors.BadRecord) {
	for _, i := range c.outputs {
		if i >= 0 {
			c.cols = append(c.cols, out.Cols[i])
		}
	}
	faults, ok := c.run.Decode(c.cols)
	if !ok {
		out.Reset()
		place := fmt.Sprintf("file %q, rows %d to %d", c.name, c.run.First+1, c.run.First+int64(c.run.Rows))
		return []connectors.BadRecord{{Place: place, Err: format.Placed(faults[0].Err, place, faults[0].Column)}}
	}
	for _, fault := range faults {
		record := c.describe(fault.Row)
		record.Err = format.Placed(fault.Err, record.Place, fault.Column)
		bad = append(bad, record)
	}
	if len(faults) > 0 {
		c.leaveOut(faults)
	}
	out.Weights = slices.Grow(out.Weights, c.run.Rows)[:c.run.Rows-len(faults)]
	for i := range out.Weights {
		out.Weights[i] = 1
	}
	fillConstants(out, c.values)
	return bad
}

// leaveOut takes the rows that have faults out of the batch's vectors.
func (c *parquetChunk) leaveOut(faults []parquet.Fault) {
	c.kept = changelog.Sequence(nil, c.run.Rows)
	for _, fault := range faults {
		c.kept[fault.Row] = -1
	}
	c.kept = slices.DeleteFunc(c.kept, func(row int32) bool { return row < 0 })
	for i, v := range c.cols {
		c.cols[i] = changelog.NewVector(v.Type)
		c.cols[i].AppendAll(v)
		v.Gather(c.cols[i], c.kept)
	}
}

func (c *parquetChunk) Locate(row int) connectors.BadRecord {
	if c.kept != nil {
		row = int(c.kept[row])
	}
	return c.describe(row)
}

// describe gives a row's values as text, since it has no bytes of its own.
func (c *parquetChunk) describe(row int) connectors.BadRecord {
	return connectors.BadRecord{
		Place: fmt.Sprintf("file %q, row %d", c.name, c.run.First+int64(row)+1), Raw: []byte(pgtext.Row(c.cols, row, c.Zone)),
	}
}

func (c *parquetChunk) Position() []byte { return c.next.encode() }

func (c *parquetChunk) Release() { c.run, c.cols = nil, nil }
