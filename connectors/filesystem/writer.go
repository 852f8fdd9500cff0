package filesystem

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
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
	// writebackBytes of a file are sent to disk together, so that a checkpoint's sync has little left to wait for.
	writebackBytes = 8 << 20
	// maxBufferedBytes bounds the records that a writer holds for all its files.
	maxBufferedBytes = 32 << 20
	// maxRunRows bounds how far a file overshoots its size.
	maxRunRows = 64
)

// writer buffers records by partition, and opens a file only to append a buffer
// to it. So it needs one descriptor, however many partitions there are.
type writer struct {
	*sink
	encoder format.Encoder
	maxSize int64
	// open has the file that is being written for each partition, by its stored values.
	open     map[string]*openFile
	buffered int
	// finished and unsynced are since the last checkpoint.
	finished []part
	unsynced []string

	records, partition []*changelog.Vector
	key                []byte
}

type openFile struct {
	// part's Size counts what is on disk.
	part
	buffer           []byte
	created, written time.Time
	// dirty says that the file's path is in unsynced.
	dirty bool
}

func (s *sink) Writer(int, uint64) (connectors.Writer, error) {
	return &writer{sink: s, encoder: s.codec.NewEncoder(), maxSize: fileSize.Get(s.Options), open: map[string]*openFile{}}, nil
}

func pick(dst, cols []*changelog.Vector, positions []int) []*changelog.Vector {
	dst = dst[:0]
	for _, i := range positions {
		dst = append(dst, cols[i])
	}
	return dst
}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) error {
	w.records, w.partition = pick(w.records, b.Cols, w.carried), pick(w.partition, b.Cols, w.PartitionedBy)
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
		f = &openFile{part: part{Name: w.newName(folder)}, buffer: w.encoder.Begin(nil, run), created: now}
		w.open[string(w.key)] = f
		w.buffered += cap(f.buffer)
	}
	w.buffered -= cap(f.buffer)
	f.buffer, err = w.encoder.Encode(f.buffer, run)
	f.written, w.buffered = now, w.buffered+cap(f.buffer)
	switch {
	case err != nil:
		return err
	case f.Size+int64(len(f.buffer)) >= w.maxSize:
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
	path, flags := w.pendingPath(f.Name), os.O_WRONLY|os.O_APPEND
	if f.Size == 0 {
		flags |= os.O_CREATE | os.O_EXCL
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fileError("create folder", filepath.Dir(path), err)
		}
		for folder := f.Name; folder != "."; {
			folder = filepath.Dir(folder)
			w.unsynced = append(w.unsynced, filepath.Join(w.root, folder))
		}
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err == nil {
		_, err = file.Write(f.buffer)
		if f.Size/writebackBytes != (f.Size+int64(len(f.buffer)))/writebackBytes {
			startWriteback(file)
		}
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fileError("write file", path, err)
	}
	if !f.dirty {
		f.dirty, w.unsynced = true, append(w.unsynced, path)
	}
	f.Size, f.buffer = f.Size+int64(len(f.buffer)), f.buffer[:0]
	return nil
}

// release flushes a file and gives up its buffer.
func (w *writer) release(f *openFile) error {
	if err := w.flush(f); err != nil {
		return err
	}
	w.buffered, f.buffer = w.buffered-cap(f.buffer), nil
	return nil
}

func (w *writer) finish(key string, f *openFile) error {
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
	var r receipt
	now, maxAge, maxIdle := w.now(), rollover.Get(w.Options), inactivity.Get(w.Options)
	for key, f := range w.open {
		var err error
		if final || !f.staysOpen(now, maxAge, maxIdle) {
			err = w.finish(key, f)
		} else {
			err = w.release(f)
			f.dirty, r.Open = false, append(r.Open, f.part)
		}
		if err != nil {
			return connectors.Prepared{}, err
		}
	}
	unsynced := w.unsynced
	r.Finished, w.finished, w.unsynced = w.finished, nil, nil
	if len(r.Finished)+len(r.Open) == 0 {
		return connectors.Prepared{}, nil
	}
	// Files appear in the order in which they were begun.
	slices.SortFunc(r.Finished, func(a, b part) int { return cmp.Compare(filepath.Base(a.Name), filepath.Base(b.Name)) })
	stored, err := json.Marshal(r)
	return connectors.Prepared{Receipt: stored, Sync: func() error { return syncAll(unsynced) }, Waiting: len(r.Open) > 0}, err
}

func (w *writer) Close() error { return nil }
