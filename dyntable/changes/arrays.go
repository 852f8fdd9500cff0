package changes

import (
	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/sqlerr"
)

// flatWriter keeps arrays of several dimensions from a writer whose system has no such thing.
type flatWriter struct{ connectors.Writer }

// GuardDimensions returns a writer that refuses arrays of several dimensions, unless w can take them.
func GuardDimensions(w connectors.Writer) Writer {
	if _, ok := w.(connectors.Multidimensional); ok {
		return w
	}
	return flatWriter{w}
}

func (w flatWriter) Write(b *changelog.Batch, ops []changelog.Op) error {
	for _, v := range b.Cols {
		for i := 0; len(v.Type.Fields) > 0 && i < b.Len(); i++ {
			if !v.IsNull(i) && changelog.HoldsMultidimensional(&v.Type, v.Bytes(i)) {
				return sqlerr.Unsupported("writing an array of several dimensions to a column of type %s in this connector", v.Type).
					WithHint("Make the column an array of arrays, such as ARRAY<ARRAY<INT>>.")
			}
		}
	}
	return w.Writer.Write(b, ops)
}
