package sqldb

import (
	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// Decoder turns the database's text into rows of some declared columns, for one goroutine.
type Decoder struct {
	remote  *Remote
	columns []int
	parsers []pgtext.ParseFunc
}

// NewDecoder returns a decoder of all declared columns.
func (r *Remote) NewDecoder() *Decoder { return r.decoder(r.all()) }

func (r *Remote) decoder(columns []int) *Decoder {
	d := &Decoder{remote: r, columns: columns}
	for _, c := range columns {
		d.parsers = append(d.parsers, r.Dialect.Parser(r.column(c), r.Declared.Columns[c].Type))
	}
	return d
}

// Value adds a value, which is nil for NULL, to column c of out.
func (d *Decoder) Value(out *changelog.Batch, c int, text []byte) *sqlerr.Error {
	if text == nil {
		out.Cols[c].AppendNull()
		return nil
	}
	err := d.parsers[c](out.Cols[c], text)
	if err == nil {
		return nil
	}
	column := d.remote.column(d.columns[c])
	return sqlerr.New(err.Code, "table %s, column %q: %s", d.remote.Quoted(), column.Name, err.Message).
		WithHint("Declare the column with a type that holds every %s.", column.Native)
}

// row adds a row to out, or nothing if it fails. Further values are passed over.
func (d *Decoder) row(out *changelog.Batch, values [][]byte) *sqlerr.Error {
	for c := range d.parsers {
		if err := d.Value(out, c, values[c]); err != nil {
			out.Truncate(out.Len())
			return err
		}
	}
	out.EndRow(1)
	return nil
}
