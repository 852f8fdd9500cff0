package kafka

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// maxReceiptBytes is the most that a writer takes before a checkpoint, which only a single large step can bring.
const maxReceiptBytes = 1 << 30

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// writer turns one lane's rows into the batches of a receipt.
type writer struct {
	*sink
	lane       int
	key, value encoding
	// These are places in the rows, or -1.
	topicAt, timestampAt, headersAt int
	// spread are the columns that pick the partition of a change that has no key.
	spread      []int
	partitioner string

	targets map[string]*target
	only    *target
	// sealed is the receipt so far, and lastSize the size of the one before.
	sealed     []byte
	lastSize   int
	compressor kgo.Compressor
	compressed bytes.Buffer

	headers, route, otherRoute []byte
	headerParts                []*changelog.Vector
}

// encoding spells the keys or the values.
type encoding struct {
	encoder format.Encoder
	// places are those of its columns in the rows.
	places []int
	run    format.Run
	data   []byte
}

// target is a topic with an open batch for each partition.
type target struct {
	topic string
	open  []builder
	// turn picks the partition of records without a key.
	turn int
}

func (s *sink) Writer(lane int, sequence uint64) (connectors.Writer, error) {
	t := s.table
	w := &writer{
		sink: s, lane: lane, topicAt: s.written("topic"), timestampAt: s.written("timestamp"), headersAt: s.written("headers"),
		partitioner: partitioner.Get(t.Options), targets: map[string]*target{}, sealed: make([]byte, receiptHeader), headers: []byte{0},
	}
	for p, e := range map[*part]*encoding{t.key: &w.key, t.value: &w.value} {
		if p == nil {
			continue
		}
		e.encoder, e.data = p.codec.NewEncoder(), []byte{}
		for _, column := range p.columns {
			e.places = append(e.places, slices.Index(s.output.Columns, column))
		}
	}
	if t.key == nil && s.output.Mode != changelog.Append {
		if w.spread = s.output.Key; len(w.spread) == 0 {
			w.spread = w.value.places
		}
	}
	if name := t.onlyTopic(); name != "" {
		w.only, _ = w.target(name) // Recover has found it.
		w.only.turn += int(sequence)
	}
	var err error
	w.compressor, err = kgo.DefaultCompressor(codecs[compression.Get(t.Options)])
	return w, err
}

func (w *writer) target(name string) (*target, error) {
	if known := w.targets[name]; known != nil {
		return known, nil
	}
	found := (*w.layout.Load())[name]
	if found == nil {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "topic %q is not one of table %q, or does not exist", name, w.table.Name)
	}
	t := &target{topic: strings.Clone(name), open: make([]builder, len(found.leaders)), turn: w.lane}
	w.targets[t.topic] = t
	return t, nil
}

func (e *encoding) bind(b *changelog.Batch, ops []changelog.Op) {
	e.run.Cols, e.run.Ops = b.Pick(e.run.Cols, e.places), ops
}

func (e *encoding) encode(from, to int) (_ []byte, err error) {
	e.run.From, e.run.To = from, to
	e.data, err = e.encoder.Encode(e.data[:0], e.run)
	return e.data, err
}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) (err error) {
	if len(w.sealed) > maxReceiptBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "more than %d MB were written to table %q in one step", maxReceiptBytes>>20, w.table.Name).
			WithHint("Set '%s', or write less in one statement.", compression.Key())
	}
	w.key.bind(b, nil)
	if w.value.bind(b, ops); w.table.upsert {
		w.value.run.Ops = nil
	}
	now := time.Now().UnixMilli()
	for i := 0; i < b.Len() && err == nil; i++ {
		first := i
		if ops != nil && ops[i] == changelog.UpdateBefore && i+1 < b.Len() {
			// An update is one record, unless its two rows belong in different places.
			if w.otherRoute, err = w.appendRoute(w.otherRoute[:0], b, i); err == nil {
				w.route, err = w.appendRoute(w.route[:0], b, i+1)
			}
			if err != nil {
				return err
			}
			if bytes.Equal(w.route, w.otherRoute) && (w.topicAt < 0 || b.Cols[w.topicAt].Text(i) == b.Cols[w.topicAt].Text(i+1)) {
				i++
			}
		}
		err = w.add(b, first, i, w.table.upsert && ops != nil && !ops[i].Adds(), now)
	}
	return err
}

func (w *writer) Full() bool { return len(w.sealed) >= connectors.FullBytes }

// appendRoute appends what picks the partition of a row: its key, or else its spread columns.
func (w *writer) appendRoute(dst []byte, b *changelog.Batch, i int) ([]byte, error) {
	if w.key.encoder != nil {
		w.key.run.From, w.key.run.To = i, i+1
		return w.key.encoder.Encode(dst, w.key.run)
	}
	for _, place := range w.spread {
		dst = changelog.AppendSortKey(dst, b.Cols[place], i, false, false)
	}
	return dst, nil
}

// add makes one record of the rows from first to i.
func (w *writer) add(b *changelog.Batch, first, i int, tombstone bool, now int64) (err error) {
	r, t := record{timestamp: now, headers: w.headers}, w.only
	routed := w.key.encoder != nil || len(w.spread) > 0
	if routed {
		if w.route, err = w.appendRoute(slices.Grow(w.route[:0], 1), b, i); err != nil {
			return err
		}
		if w.key.encoder != nil {
			r.key = w.route
		}
	}
	if !tombstone {
		if r.value, err = w.value.encode(first, i+1); err != nil {
			return err
		}
	}
	if w.timestampAt >= 0 && !b.Cols[w.timestampAt].IsNull(i) {
		if r.timestamp, err = w.millis(b.Cols[w.timestampAt], i); err != nil {
			return err
		}
	}
	if w.headersAt >= 0 {
		r.headers = w.encodeHeaders(b.Cols[w.headersAt], i)
	}
	if t == nil {
		if b.Cols[w.topicAt].IsNull(i) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "the topic of a row for table %q is NULL", w.table.Name)
		}
		if t, err = w.target(b.Cols[w.topicAt].Text(i)); err != nil {
			return err
		}
	}
	return w.place(t, &r, routed)
}

// place adds a record to the open batch of its partition.
func (w *writer) place(t *target, r *record, routed bool) error {
	size := headerSize + r.maxSize()
	if size > w.batchLimit {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a record of %d bytes is too large for topic %q, whose batches hold %d", size, t.topic, w.batchLimit).
			WithHint("Raise '%s', and the topic's max.message.bytes.", requestSize.Key())
	}
	choice := t.turn
	switch {
	case w.partitioner == "fixed":
		choice = w.lane
	case routed:
		choice = murmur2(w.route)
	case w.partitioner == "round-robin":
		t.turn++
	}
	choice %= len(t.open)
	if len(t.open[choice].body)+size > w.batchLimit {
		w.seal(t, choice)
	}
	t.open[choice].add(r)
	return nil
}

func (w *writer) seal(t *target, number int) {
	b := &t.open[number]
	body, codec := b.body, kgo.CodecNone
	if w.compressor != nil {
		w.compressed.Reset()
		if packed, used := w.compressor.Compress(&w.compressed, body); used > 0 && len(packed) < len(body) {
			body, codec = packed, used
		}
	}
	if needed := len(body) + 1024; cap(w.sealed)-len(w.sealed) < needed {
		w.sealed = slices.Grow(w.sealed, max(needed, len(w.sealed), w.lastSize+w.lastSize/4))
	}
	w.sealed = b.appendBatch(appendRoute(w.sealed, partition{t.topic, int32(number)}), body, byte(codec))
	if w.partitioner == "default" {
		t.turn++
	}
}

func (w *writer) millis(v *changelog.Vector, i int) (int64, error) {
	millis := v.Words[i]
	if v.Type.Kind == changelog.Timestamp && !datetime.IsInfinite(millis) {
		millis = datetime.FromLocal(millis, w.table.Zone)
	}
	if millis < 0 || datetime.IsInfinite(millis) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "the timestamp of a row for table %q is infinite or before 1970", w.table.Name)
	}
	if v.Type.Kind != changelog.Int8 {
		millis /= datetime.Millisecond
	}
	return millis, nil
}

func (w *writer) encodeHeaders(v *changelog.Vector, i int) []byte {
	if v.IsNull(i) {
		w.headers = append(w.headers[:0], 0)
		return w.headers
	}
	if w.headerParts == nil {
		w.headerParts = changelog.NewParts(v.Type)
	}
	v.Unpack(i, w.headerParts)
	w.headers = binary.AppendVarint(w.headers[:0], int64(w.headerParts[0].Len()))
	for n := range w.headerParts[0].Len() {
		for _, part := range w.headerParts {
			if part.IsNull(n) {
				w.headers = appendNullable(w.headers, nil)
			} else {
				w.headers = append(binary.AppendVarint(w.headers, int64(len(part.Bytes(n)))), part.Bytes(n)...)
			}
		}
	}
	return w.headers
}

// Prepare asks for one more checkpoint after each that has output. That one drops the
// receipt, so that a job at rest does not depend on how long the broker keeps its mark.
func (w *writer) Prepare(sequence uint64, final bool) (connectors.Prepared, error) {
	layout := *w.layout.Load()
	for _, t := range w.targets {
		for number := range t.open {
			if t.open[number].count > 0 {
				w.seal(t, number)
			}
		}
		if now := layout[t.topic]; now != nil && len(now.leaders) != len(t.open) {
			t.open = make([]builder, len(now.leaders))
		}
	}
	sealed := w.sealed
	if len(sealed) == receiptHeader {
		return connectors.Prepared{}, nil
	}
	if bigEndian.PutUint64(sealed, sequence<<laneBits|uint64(w.lane)); final {
		sealed[receiptHeader-1] = 1
	}
	w.sealed, w.lastSize = make([]byte, receiptHeader), min(len(sealed), 4*connectors.FullBytes)
	return connectors.Prepared{Receipt: sealed, Waiting: true}, nil
}

func (w *writer) Close() error { return nil }
