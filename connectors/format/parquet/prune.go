package parquet

import (
	"encoding/binary"
	"math"

	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format/internal/typed"
)

// test is a filter on a column that is not nested.
type test struct {
	connectors.Filter
	*leaf
	// ordered says that the file's bounds are bounds in the column's type too.
	ordered bool
}

func newTest(filter connectors.Filter, l *leaf, footer *meta.FileMetaData) test {
	t := test{filter, l, l.column < len(footer.ColumnOrders) && footer.ColumnOrders[l.column].Value != nil && l.Type.V != meta.Int96}
	switch kind := l.to.Kind; l.meaning().Class {
	case typed.Text, typed.Bytes:
		t.ordered = t.ordered && (kind == changelog.Bytea || kind == changelog.Text || kind == changelog.Varchar && !l.to.Modified)
	case typed.Local:
		t.ordered = t.ordered && kind != changelog.TimestampTZ
	case typed.Float:
		t.ordered = t.ordered && kind.IsFloat()
	}
	return t
}

// excludes reports whether the statistics of a row group show that none of its rows passes.
func (t test) excludes(group *meta.RowGroup) bool {
	stats := &group.Columns[t.column].MetaData.Statistics
	switch {
	case t.Test == connectors.IsNull:
		return t.def == 0 // A count of no NULLs looks the same as no count.
	case stats.NullCount == group.NumRows:
		return true
	case !t.ordered || stats.MinValue == nil || stats.MaxValue == nil:
		return false
	}
	least, most := t.bound(stats.MinValue), t.bound(stats.MaxValue)
	if least == nil || most == nil {
		return false
	}
	if t.meaning().Class == typed.Float {
		// The bounds leave out NaN, which in SQL is the greatest of all.
		if most.Floats()[0] = math.NaN(); math.IsNaN(least.Floats()[0]) {
			return false
		}
	}
	return t.Excludes(least, most)
}

// bound returns a vector that begins with a value of the statistics, or nil if the column's type cannot hold it.
func (t test) bound(stored []byte) *changelog.Vector {
	if t.Type.V == meta.ByteArray {
		stored = append(binary.LittleEndian.AppendUint32(nil, uint32(len(stored))), stored...)
	}
	if v, err := t.convert(meta.Plain, stored, 1); err == nil && v.faults == nil {
		return v.vector
	}
	return nil
}
