package filesystem

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
)

// chunk is a run of whole records of one file.
type chunk struct {
	*buffers
	source    *source
	name      string
	layout    format.Layout
	values    []*changelog.Vector
	firstLine int64
	next      position
}

// buffers are the part of a chunk that is used again.
type buffers struct {
	data []byte
	rows format.Rows
	// class is the logarithm of the most data that they take.
	class int
}

// pools holds buffers by class, up to the usual size of a read.
var pools = make([]sync.Pool, bits.Len(maxReadSize))

func newChunk(size int) *chunk {
	class := bits.Len(uint(size - 1))
	if class >= len(pools) {
		return &chunk{buffers: &buffers{data: make([]byte, size, size+format.Padding), class: class}}
	}
	b, pooled := pools[class].Get().(*buffers)
	if !pooled {
		b = &buffers{data: make([]byte, 2<<class+format.Padding), class: class}
	}
	b.data = b.data[:size]
	return &chunk{buffers: b}
}

func (c *chunk) Release() {
	if c.buffers != nil && c.class < len(pools) {
		pools[c.class].Put(c.buffers)
	}
	c.buffers = nil
}

func (c *chunk) Position() []byte { return c.next.encode() }

func (c *chunk) Decode(out *changelog.Batch) []connectors.BadRecord {
	s := c.source
	c.rows = format.Rows{Cols: c.rows.Cols[:0], Weights: out.Weights, Records: c.rows.Records[:0]}
	for _, i := range s.outputs {
		var v *changelog.Vector
		if i >= 0 {
			v = out.Cols[i]
		}
		c.rows.Cols = append(c.rows.Cols, v)
	}
	s.decoders.Decode(s.codec, format.Block{Data: c.data, Layout: c.layout}, &c.rows)
	out.Weights = c.rows.Weights
	fillConstants(out, c.values)

	var bad []connectors.BadRecord
	line, counted := c.firstLine, 0
	for _, fault := range c.rows.Faults {
		line, counted = line+c.linesBetween(counted, fault.Record.Start), fault.Record.Start
		record := c.describe(fault.Record, line)
		record.Err = format.Placed(fault.Err, record.Place, fault.Column)
		bad = append(bad, record)
	}
	return bad
}

func (c *chunk) Locate(row int) connectors.BadRecord {
	record := c.rows.Records[row]
	return c.describe(record, c.firstLine+c.linesBetween(0, record.Start))
}

func (c *chunk) linesBetween(from, to int) int64 {
	return int64(bytes.Count(c.data[from:to], []byte{'\n'}))
}

func (c *chunk) describe(record format.Span, line int64) connectors.BadRecord {
	return connectors.BadRecord{Place: place(c.name, line), Raw: slices.Clone(c.data[record.Start:record.End])}
}

func place(name string, line int64) string { return fmt.Sprintf("file %q, line %d", name, line) }
