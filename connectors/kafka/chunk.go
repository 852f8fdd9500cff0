package kafka

import (
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// decoding is what a source's chunks share.
type decoding struct {
	schema       *table
	scanned      []int
	decompressor kgo.Decompressor
	workspaces   sync.Pool
}

// chunk is a run of batches of one partition, of which it stands for the offsets from from up to next.
type chunk struct {
	*decoding
	partition   partition
	batches     []batch
	from        int64
	next        position
	count, size int
	work        *workspace
}

// workspace is the part of a chunk that is used again.
type workspace struct {
	// bodies are the uncompressed records of each batch.
	bodies     [][]byte
	records    []entry
	key, value decoded
	// origins has the record of each row of the result.
	origins []int32
	// columns has, for each scanned column that records carry, its vector in key or value.
	columns []origin
}

type origin struct {
	*decoded
	vector *changelog.Vector
}

// decoded is the keys or the values of a chunk's records.
type decoded struct {
	decoder format.Decoder
	block   format.Block
	rows    format.Rows
	// framed has the record of each message in the block, owners that of each row, and faulty that of each fault.
	framed, owners, faulty []int32
	// picked has the row that goes into each row of the result. The one after the last is all NULL.
	picked []int32
}

func (d *decoding) newWorkspace() *workspace {
	t, w := d.schema, &workspace{}
	open := func(p *part, into *decoded) {
		if into.decoder == nil {
			into.decoder, into.rows.Cols = p.codec.NewDecoder(), make([]*changelog.Vector, len(p.columns))
		}
	}
	if open(t.value, &w.value); t.upsert {
		open(t.key, &w.key)
	}
	for _, column := range d.scanned {
		var from origin
		if column < len(t.Columns) {
			p := t.value
			if from.decoded = &w.value; !slices.Contains(p.columns, column) || t.upsert && slices.Contains(t.key.columns, column) {
				p, from.decoded = t.key, &w.key
				open(p, from.decoded)
			}
			from.vector = changelog.NewVector(t.Columns[column].Type)
			from.rows.Cols[slices.Index(p.columns, column)] = from.vector
		}
		w.columns = append(w.columns, from)
	}
	return w
}

// begin empties the block, and makes room for about so many messages and bytes.
func (d *decoded) begin(count, size int) {
	d.block.Data, d.picked = slices.Grow(d.block.Data[:0], 2*size), d.picked[:0]
	d.block.Ends, d.framed = slices.Grow(d.block.Ends[:0], count), slices.Grow(d.framed[:0], count)
}

func (d *decoded) frame(message []byte, record int) {
	d.block.Data = append(append(d.block.Data, message...), '\n')
	d.block.Ends, d.framed = append(d.block.Ends, len(d.block.Data)-1), append(d.framed, int32(record))
}

// decode reads the messages that were framed.
func (d *decoded) decode() {
	count := len(d.framed) + 1
	d.block.Data = slices.Grow(d.block.Data, len(d.block.Data)+format.Padding)
	d.rows = format.Rows{Cols: d.rows.Cols, Weights: slices.Grow(d.rows.Weights[:0], count), Records: slices.Grow(d.rows.Records[:0], count)}
	for _, v := range d.rows.Cols {
		if v != nil {
			v.Reset()
			v.Words = slices.Grow(v.Words, count)
		}
	}
	d.decoder.Decode(d.block, &d.rows)
	for _, v := range d.rows.Cols {
		if v != nil {
			v.AppendNull()
		}
	}
	d.owners, d.faulty = slices.Grow(d.owners[:0], count), d.faulty[:0]
	n := 0
	for _, span := range d.rows.Records {
		for span.Start > d.block.Ends[n] {
			n++
		}
		d.owners = append(d.owners, d.framed[n])
	}
	for _, fault := range d.rows.Faults {
		n, _ := slices.BinarySearch(d.block.Ends, fault.Record.Start)
		d.faulty = append(d.faulty, d.framed[n])
	}
}

func (c *chunk) Decode(out *changelog.Batch) []connectors.BadRecord {
	w, pooled := c.workspaces.Get().(*workspace)
	if !pooled {
		w = c.newWorkspace()
	}
	c.work = w
	bad := c.unpack()
	if w.value.decode(); w.key.decoder != nil {
		w.key.decode()
	}
	if w.key.decoder != nil || len(w.value.faulty) > 0 {
		bad = c.match(out, bad)
	} else {
		w.origins, out.Weights = append(w.origins[:0], w.value.owners...), append(out.Weights, w.value.rows.Weights...)
		w.value.picked = changelog.Sequence(w.value.picked, out.Len())
	}
	for i, from := range w.columns {
		if from.decoded != nil {
			out.Cols[i].Gather(from.vector, from.picked)
		} else {
			c.fill(out.Cols[i], c.schema.Metadata[c.scanned[i]-len(c.schema.Columns)].Key)
		}
	}
	return bad
}

// unpack finds the chunk's records, and frames their keys and values while they are in the cache.
func (c *chunk) unpack() (bad []connectors.BadRecord) {
	w, count := c.work, min(max(c.count, 0), c.size)
	w.records, w.bodies = slices.Grow(w.records[:0], count), w.bodies[:0]
	w.value.begin(count, c.size)
	w.key.begin(0, 0)
	for _, b := range c.batches {
		body, err := c.decompressor.Decompress(b[headerSize:], kgo.CompressionCodecType(b.attributes()&codecMask))
		base, e := b.int64At(atBaseOffset), entry{batch: int32(len(w.bodies))}
		w.bodies = append(w.bodies, body)
		for at := 0; at < len(body) && err == nil; {
			if at = e.read(body, at); at < 0 {
				err = errDamaged
			} else if offset := base + e.offset; c.from <= offset && offset < c.next.offset {
				if e.value.size >= 0 {
					w.value.frame(e.value.in(body), len(w.records))
				}
				if e.key.size >= 0 && w.key.decoder != nil {
					w.key.frame(e.key.in(body), len(w.records))
				}
				w.records = append(w.records, e)
			}
		}
		if err != nil {
			place := c.place(base)
			bad = append(bad, connectors.BadRecord{
				Place: place, Raw: slices.Clone(b), Err: sqlerr.New(sqlerr.InvalidBinaryRepresentation, "%s: the batch cannot be unpacked: %w", place, err),
			})
		}
	}
	return bad
}

// match pairs each record's key with the rows of its value, and gives the result its weights.
func (c *chunk) match(out *changelog.Batch, bad []connectors.BadRecord) []connectors.BadRecord {
	w, upsert := c.work, c.schema.upsert
	keys, values := &w.key, &w.value
	noKey, noValue := len(keys.owners), len(values.owners)
	w.origins = w.origins[:0]
	var k, v, keyFault, valueFault int
	for i := range int32(len(w.records)) {
		r, key, first, faults := &w.records[i], noKey, v, len(bad)
		for ; k < noKey && keys.owners[k] == i; k++ {
			key = min(key, k)
		}
		for v < noValue && values.owners[v] == i {
			v++
		}
		for ; valueFault < len(values.faulty) && values.faulty[valueFault] == i; valueFault++ {
			bad = append(bad, c.fault(r, "", values.rows.Faults[valueFault]))
		}
		for ; keyFault < len(keys.faulty) && keys.faulty[keyFault] == i; keyFault++ {
			if len(bad) == faults {
				bad = append(bad, c.fault(r, ", key", keys.rows.Faults[keyFault]))
			}
		}
		emit := func(value int, weight int64) {
			keys.picked, values.picked = append(keys.picked, int32(key)), append(values.picked, int32(value))
			w.origins, out.Weights = append(w.origins, i), append(out.Weights, weight)
		}
		switch {
		case len(bad) > faults:
		case upsert && key == noKey:
			bad = append(bad, c.fault(r, "", format.Fault{Err: sqlerr.New(sqlerr.NullValueNotAllowed, "the record has no key")}))
		case upsert && r.value.size < 0:
			emit(noValue, -1)
		default:
			for value := first; value < v; value++ {
				emit(value, values.rows.Weights[value])
			}
		}
	}
	return bad
}

func (c *chunk) offsetOf(e *entry) int64 { return c.batches[e.batch].int64At(atBaseOffset) + e.offset }

func (c *chunk) place(offset int64) string { return fmt.Sprintf("%s, offset %d", c.partition, offset) }

func (c *chunk) describe(e *entry) connectors.BadRecord {
	return connectors.BadRecord{Place: c.place(c.offsetOf(e)), Raw: slices.Clone(e.value.in(c.work.bodies[e.batch]))}
}

// fault describes a record that cannot be read. Within is empty, unless it is the key that cannot.
func (c *chunk) fault(e *entry, within string, fault format.Fault) connectors.BadRecord {
	bad := c.describe(e)
	if within != "" {
		bad.Raw = slices.Clone(e.key.in(c.work.bodies[e.batch]))
	}
	bad.Err = format.Placed(fault.Err, bad.Place+within, fault.Column)
	return bad
}

func (c *chunk) Locate(row int) connectors.BadRecord {
	return c.describe(&c.work.records[c.work.origins[row]])
}

func (c *chunk) Position() []byte { return c.next.encode() }

func (c *chunk) Release() {
	if c.work != nil {
		clear(c.work.bodies)
		c.workspaces.Put(c.work)
	}
	c.work, c.batches = nil, nil
}
