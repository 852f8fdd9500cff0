package sqldb

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// source reads a table with one query. A job's is ordered, so that it can go on after a restart:
// from the last primary key or, in a table that has none, from the number of rows read.
type source struct {
	table    connectors.Table
	dialects []Dialect
	scan     connectors.Scan
}

type position struct {
	Rows int64
	Key  [][]byte `json:",omitempty"`
}

func (s *source) Partitions(context.Context) ([]string, error) {
	return []string{tableName.Get(s.table.Options)}, nil
}

func (s *source) Poll() time.Duration { return time.Hour }
func (s *source) Close() error        { return nil }

func (s *source) Open(ctx context.Context, _ string, stored []byte) (connectors.Reader, error) {
	var at position
	if stored != nil {
		if err := json.Unmarshal(stored, &at); err != nil {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "the position in %q is damaged: %w", s.table.Name, err)
		}
	}
	conn, remote, err := open(ctx, s.table, s.dialects)
	if err != nil {
		return nil, err
	}
	sql, keys := s.query(remote, at)
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &reader{conn: conn, cancel: cancel}
	r.next, r.stop = iter.Pull2(func(yield func(*chunk, error) bool) {
		c := &chunk{remote: remote, columns: s.scan.Columns, keys: keys, before: at.Rows}
		err := conn.Query(lasting, sql, func(values [][]byte) error {
			if c.add(values); c.rows < changelog.BatchRows && len(c.data) < changelog.BatchBytes {
				return nil
			}
			full := c
			c = &chunk{
				remote: remote, columns: c.columns, keys: keys, before: c.before + int64(c.rows),
				data: make([]byte, 0, len(c.data)+len(c.data)/8), ends: make([]int, 0, len(c.ends)),
			}
			if !yield(full, nil) {
				return errStopped
			}
			return nil
		})
		if err == nil && c.rows > 0 || err != nil && !errors.Is(err, errStopped) {
			yield(c, err)
		}
	})
	return r, nil
}

var errStopped = errors.New("the scan was stopped")

// query returns the statement that reads on from a position, and how many key columns end its rows.
func (s *source) query(r *Remote, at position) (sql string, keys int) {
	d, items := r.Dialect, r.selected(s.scan.Columns)
	var conditions, order []string
	for _, f := range s.scan.Filters {
		if condition := r.condition(f); condition != "" {
			conditions = append(conditions, condition)
		}
	}
	inexact := func(i int) bool { c := r.Columns[i]; return c.Foreign || c.Select != "" || c.Type.Kind.IsFloat() }
	switch {
	case s.scan.UpToNow: // A plain query never goes on.
	case len(r.PrimaryKey) > 0 && !slices.ContainsFunc(r.PrimaryKey, inexact) && (at.Rows == 0 || len(at.Key) == len(r.PrimaryKey)):
		var after []string
		for k, i := range r.PrimaryKey {
			if order = append(order, "t."+d.Quote(r.Columns[i].Name)); at.Rows > 0 {
				after = append(after, string(d.AppendLiteral(nil, r.Columns[i].Type.Kind, at.Key[k])))
			}
		}
		if after != nil {
			conditions = append(conditions, "("+strings.Join(order, ", ")+") > ("+strings.Join(after, ", ")+")")
		}
		items, keys = append(items, order...), len(order)
	default:
		for _, item := range items {
			order = append(order, item+" IS NULL", d.AsText(item))
		}
	}
	sql = "SELECT " + cmp.Or(strings.Join(items, ", "), "1") + " FROM " + r.Quoted() + " AS t"
	if conditions != nil {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	if order != nil {
		sql += " ORDER BY " + strings.Join(order, ", ")
	}
	if keys == 0 && at.Rows > 0 {
		sql += fmt.Sprintf(" LIMIT %d OFFSET %d", int64(math.MaxInt64/2), at.Rows)
	}
	return sql, keys
}

type reader struct {
	conn   Conn
	next   func() (*chunk, error, bool)
	stop   func()
	cancel context.CancelFunc
}

func (r *reader) Read(ctx context.Context) (connectors.Chunk, error) {
	defer context.AfterFunc(ctx, r.cancel)()
	c, err, more := r.next()
	switch {
	case !more:
		return nil, io.EOF
	case err != nil:
		return nil, err
	}
	return c, nil
}

func (r *reader) Close() error {
	r.cancel()
	r.stop()
	return r.conn.Close()
}

// chunk is rows as the database spelled them.
type chunk struct {
	remote  *Remote
	columns []int
	// keys is how many values of each row, the last ones, are its primary key.
	keys int
	// before counts the rows of earlier chunks.
	before int64
	rows   int
	// ends has the end in data of each value, complemented for a NULL.
	data []byte
	ends []int
	// skipped are the rows that Decode left out.
	skipped []int
}

func (c *chunk) add(values [][]byte) {
	for _, value := range values {
		if c.data = append(c.data, value...); value == nil {
			c.ends = append(c.ends, ^len(c.data))
		} else {
			c.ends = append(c.ends, len(c.data))
		}
	}
	c.rows++
}

// values returns those of a row, in dst's buffer.
func (c *chunk) values(dst [][]byte, row int) [][]byte {
	width, start := len(c.ends)/c.rows, 0
	if row > 0 {
		start = max(c.ends[row*width-1], ^c.ends[row*width-1])
	}
	dst = dst[:0]
	for _, end := range c.ends[row*width : (row+1)*width] {
		if end < 0 {
			dst = append(dst, nil)
		} else {
			dst, start = append(dst, NotNull(c.data[start:end])), end
		}
	}
	return dst
}

func (c *chunk) Decode(out *changelog.Batch) (bad []connectors.BadRecord) {
	decoder := c.remote.decoder(c.columns)
	var values [][]byte
	for row := range c.rows {
		values = c.values(values, row)
		if err := decoder.row(out, values); err != nil {
			record := c.record(row)
			record.Err = err.WithDetail("It is in %s.", record.Place)
			bad, c.skipped = append(bad, record), append(c.skipped, row)
		}
	}
	return bad
}

func (c *chunk) record(row int) connectors.BadRecord {
	return connectors.BadRecord{
		Place: fmt.Sprintf("table %s, row %d", c.remote.Quoted(), c.before+int64(row)+1), Raw: bytes.Join(c.values(nil, row), []byte{'\t'}),
	}
}

func (c *chunk) Locate(row int) connectors.BadRecord {
	for _, skipped := range c.skipped {
		if skipped <= row {
			row++
		}
	}
	return c.record(row)
}

func (c *chunk) Position() []byte {
	last := c.values(nil, c.rows-1)
	text, _ := json.Marshal(position{c.before + int64(c.rows), last[len(last)-c.keys:]}) // plain data
	return text
}

func (c *chunk) Release() {}
