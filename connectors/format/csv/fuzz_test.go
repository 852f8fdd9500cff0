package csv

import (
	"bytes"
	standard "encoding/csv"
	"slices"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
)

func addSeeds(f *testing.F) {
	f.Add([]byte("a,b\n\"x,\"\"y\"\"\n\",\r\n\n1,2"))
	f.Add([]byte("# it\"s\n  \"a\" ,5\" disk\\\n,\"b\\\"\n\"\n\"c\"d,\"\n"))
	f.Add([]byte("title\nb;a;c\n1;\"2;3\";2024-01-02 03:04:05\n"))
}

func FuzzAgainstStandardLibrary(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		r := standard.NewReader(bytes.NewReader(data))
		r.FieldsPerRecord = -1
		want, err := r.ReadAll()
		if err != nil || bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
			return
		}
		s := splitter{syntax: syntax{delimiter: ',', quote: '"'}}
		s.reset(format.Block{Data: bytes.Clone(data)}.Padded())
		var got [][]string
		for p := 0; p < len(data); {
			start := p
			var end int
			if end, p = s.split(p, len(data)); s.problem != nil {
				t.Fatal(s.problem)
			}
			var record []string
			for _, c := range s.cells {
				record = append(record, strings.ReplaceAll(string(s.contents(c)), "\r\n", "\n"))
			}
			if end > start {
				got = append(got, record)
			}
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

// FuzzWhole checks that every prefix of a stream is cut at the last end of a record within it.
func FuzzWhole(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		data = append(slices.Clone(data[:min(len(data), 100)]), "\nend"...)
		for _, syntax := range []syntax{
			{delimiter: ',', quote: '"', trim: true}, {delimiter: ' ', quote: '"', trim: true},
			{delimiter: ',', quote: '"', escape: '\\', comments: true, trim: true}, {delimiter: ',', escape: '\\'},
		} {
			s := splitter{syntax: syntax}
			s.reset(format.Block{Data: data}.Padded())
			for start := 0; start < len(data); {
				_, next := s.split(start, len(data))
				for size := start; size < next && size <= len(data); size++ {
					if got := s.Whole(data[:size]); got != start {
						t.Fatalf("%+v cuts %q at %d, not %d", syntax, data[:size], got, start)
					}
					for newline, c := range data[:size] {
						if got, certain := s.wholeAfter(data[:size], newline); c == '\n' && certain && got != start {
							t.Fatalf("%+v cuts %q at %d from %d, not %d", syntax, data[:size], got, newline, start)
						}
					}
				}
				start = next
			}
		}
	})
}

// FuzzDecode checks that whatever is read from a file is written such that it reads back the same.
func FuzzDecode(f *testing.F) {
	addSeeds(f)
	columns := connectortest.Columns("a array<text>, b int, c timestamp")
	c, err := Format.Codec(format.Schema{Columns: columns})
	connectortest.Check(f, err)
	read := func(data []byte) *changelog.Batch {
		b := changelog.NewBatch(changelog.TypesOf(columns))
		if layout, start, err := c.Begin(data, true); err == nil {
			out := format.Rows{Cols: b.Cols}
			c.NewDecoder().Decode(format.Block{Data: bytes.Clone(data[start:]), Layout: layout}, &out)
			b.Weights = out.Weights
		}
		return b
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b, e := read(data), c.NewEncoder()
		run := format.Run{Cols: b.Cols, To: b.Len()}
		written, err := e.Encode(e.Begin(nil, run), run)
		connectortest.Check(t, err)
		connectortest.Equal(t, connectortest.Lines(read(written)), connectortest.Lines(b)...)
	})
}
