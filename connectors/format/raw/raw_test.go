package raw

import (
	"bytes"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
)

// FuzzDecode checks that each line gives a row or a fault, and that the rows are written such that they read back the same.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("abcd\r\n{\"a\": 1}\n\xff\x00\n\nt"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, declared := range []string{"v text", "v bytea", "v int", "v real", "v bool", "v jsonb"} {
			columns := connectortest.Columns(declared)
			c, err := Format.Codec(format.Schema{Columns: columns})
			connectortest.Check(t, err)
			read := func(data []byte) *changelog.Batch {
				b := changelog.NewBatch(changelog.TypesOf(columns))
				out := format.Rows{Cols: b.Cols}
				c.NewDecoder().Decode(format.Block{Data: bytes.Clone(data), Layout: format.Lines{}}, &out)
				lines := 0
				for range bytes.Lines(data) {
					lines++
				}
				if b.Weights = out.Weights; b.Len()+len(out.Faults) != lines {
					t.Fatalf("%q as %s has %d rows and %d faults", data, declared, b.Len(), len(out.Faults))
				}
				return b
			}
			b := read(data)
			if written, err := c.NewEncoder().Encode(nil, format.Run{Cols: b.Cols, To: b.Len()}); err == nil {
				connectortest.Equal(t, connectortest.Lines(read(written)), connectortest.Lines(b)...)
			}
		}
	})
}
