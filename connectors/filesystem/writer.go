package filesystem

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
)

const (
	// flushBytes of one file's records are written out together.
	flushBytes = 256 << 10
	// maxBufferedBytes bounds the records that a writer holds for all its files.
	maxBufferedBytes = 32 << 20
	// maxRunRows bounds how far a file overshoots its size.
	maxRunRows = 64
)

// writer buffers records by partition, and opens a file only to append a buffer
// to it. So it needs one descriptor, however many partitions there are.
type writer struct {
	*sink
	staging staging
	// encoder is shared by the files, unless they are Parquet.
	encoder format.Encoder
	maxSize int64
	// open has the file that is being written for each partition, by its stored values.
	open     map[string]*openFile
	buffered int
	// finished are since the last checkpoint.
	finished []part

	records, partition []*changelog.Vector
	key                []byte
}

type openFile struct {
	// part's Size counts what is on disk.
	part
	encoder          fileEncoder
	buffer           []byte
	created, written time.Time
	// counted is its share of the writer's buffered.
	counted int
}

func (s *sink) Writer(int, uint64) (connectors.Writer, error) {
	return s.newWriter(&hiddenFiles{sink: s}), nil
}

func (s *sink) newWriter(staging staging) *writer {
	w := &writer{sink: s, staging: staging, maxSize: fileSize.Get(s.Options), open: map[string]*openFile{}}
	if s.codec != nil {
		w.encoder = s.codec.NewEncoder()
	}
	return w
}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) error {
	w.records, w.partition = b.Pick(w.records, w.carried), b.Pick(w.partition, w.PartitionedBy)
	now := w.now()
	for run := (format.Run{Cols: w.records, Ops: ops}); run.To < b.Len(); {
		run.From, run.To = run.To, min(run.To+maxRunRows, b.Len())
		if ops != nil && ops[run.To-1] == changelog.UpdateBefore && run.To < b.Len() {
			run.To++
		}
		for _, v := range w.partition {
			run.To = endOfEqual(v, run.From, run.To)
		}
		if err := w.writeRun(run, now); err != nil {
			return err
		}
	}
	return nil
}

// endOfEqual returns the first row before to whose value may differ from that of row from, or else to.
func endOfEqual(v *changelog.Vector, from, to int) int {
	isNull, isSpan := v.IsNull(from), v.Type.Kind.Layout() == changelog.Span
	for i := from + 1; i < to; i++ {
		if v.IsNull(i) != isNull || !isNull && v.Words[i] != v.Words[from] && (!isSpan || !bytes.Equal(v.Bytes(i), v.Bytes(from))) {
			return i
		}
	}
	return to
}

// writeRun writes rows that belong to one partition.
func (w *writer) writeRun(run format.Run, now time.Time) (err error) {
	w.key = changelog.AppendRow(w.key[:0], w.partition, run.From)
	f := w.open[string(w.key)]
	if f == nil {
		folder, err := w.partitionFolder(w.partition, run.From)
		if err != nil {
			return err
		}
		f = &openFile{part: part{Name: w.newName(folder)}, created: now}
		if f.encoder, err = w.newFileEncoder(); err != nil {
			return err
		}
		w.open[string(w.key)] = f
	}
	f.buffer, err = f.encoder.Append(f.buffer, run)
	held := f.encoder.Held()
	f.written, f.counted, w.buffered = now, cap(f.buffer)+held, w.buffered-f.counted+cap(f.buffer)+held
	switch {
	case err != nil:
		return err
	case f.Size+int64(len(f.buffer)+held) >= w.maxSize:
		return w.finish(string(w.key), f)
	case len(f.buffer) >= flushBytes:
		return w.flush(f)
	case w.buffered > maxBufferedBytes:
		for _, f := range w.open {
			if err := w.release(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush appends a file's buffer to it.
func (w *writer) flush(f *openFile) error {
	if len(f.buffer) == 0 {
		return nil
	}
	if err := w.staging.append(f.part, f.buffer); err != nil {
		return err
	}
	if f.Size, f.buffer = f.Size+int64(len(f.buffer)), f.buffer[:0]; cap(f.buffer) > 4*flushBytes {
		f.buffer = nil
	}
	return nil
}

// release writes out all that is held of a file, and gives up its buffer.
func (w *writer) release(f *openFile) error {
	f.buffer = f.encoder.Flush(f.buffer)
	err := w.flush(f)
	w.buffered, f.buffer, f.counted = w.buffered-f.counted, nil, 0
	return err
}

func (w *writer) finish(key string, f *openFile) error {
	f.buffer = f.encoder.End(f.buffer)
	if err := w.release(f); err != nil {
		return err
	}
	w.finished = append(w.finished, f.part)
	delete(w.open, key)
	return nil
}

// staysOpen reports whether the rolling policy keeps a file open across a checkpoint.
func (f *openFile) staysOpen(now time.Time, maxAge, maxIdle time.Duration) bool {
	return (maxAge > 0 || maxIdle > 0) && (maxAge == 0 || now.Sub(f.created) < maxAge) && (maxIdle == 0 || now.Sub(f.written) < maxIdle)
}

func (w *writer) Prepare(_ uint64, final bool) (connectors.Prepared, error) {
	r := receipt{Path: w.resolve(w.path)}
	now, maxAge, maxIdle := w.now(), rollover.Get(w.Options), inactivity.Get(w.Options)
	for key, f := range w.open {
		var err error
		if final || !w.continuesFiles() || !f.staysOpen(now, maxAge, maxIdle) {
			err = w.finish(key, f)
		} else {
			err = w.release(f)
			r.Open = append(r.Open, f.part)
		}
		if err != nil {
			return connectors.Prepared{}, err
		}
	}
	r.Finished, w.finished = w.finished, nil
	if len(r.Finished)+len(r.Open) == 0 {
		return connectors.Prepared{}, nil
	}
	// Files appear in the order in which they were begun.
	slices.SortFunc(r.Finished, func(a, b part) int { return cmp.Compare(filepath.Base(a.Name), filepath.Base(b.Name)) })
	stored, err := json.Marshal(r)
	return connectors.Prepared{Receipt: stored, Sync: w.staging.seal(), Waiting: len(r.Open) > 0}, err
}

func (w *writer) Close() error { return w.staging.close() }
