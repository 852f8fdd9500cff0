package filesystem

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/s3"
)

type source struct {
	*table
	scanned []int
	filters []connectors.Filter
	// outputs has, for each column that records carry, its place in scanned, or -1.
	outputs []int
	// watched says that files may still be written, so a line counts only once it has ended.
	watched bool
	// names and sizes are what there was at the start, for a watched table that is read only up to then.
	names []string
	sizes map[string]int64

	// listed has the objects of a bucket, by name, as they were last listed.
	listed atomic.Pointer[map[string]s3.Object]

	decoders format.DecoderPool
}

// Source opens the table for reading.
func (c Connector) Source(ctx context.Context, t connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	s := &source{table: checked, scanned: scan.Columns, filters: scan.Filters, watched: monitorInterval.IsSet(t.Options)}
	for _, column := range s.carried {
		s.outputs = append(s.outputs, slices.Index(scan.Columns, column))
	}
	if s.watched && scan.UpToNow {
		if err := s.snapshot(ctx); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *source) snapshot(ctx context.Context) error {
	names, err := s.list(ctx)
	if err != nil {
		return err
	}
	s.sizes = map[string]int64{}
	for _, name := range names {
		if info, err := s.stat(ctx, name); err == nil {
			s.names, s.sizes[name] = append(s.names, name), info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// endless reports whether reading goes on for ever.
func (s *source) endless() bool { return s.watched && s.sizes == nil }

// nothing is the result of a read that finds no record.
func (s *source) nothing() error {
	if s.endless() {
		return nil
	}
	return io.EOF
}

func (s *source) Partitions(ctx context.Context) ([]string, error) {
	if s.sizes != nil {
		return slices.Clone(s.names), nil
	}
	return s.list(ctx)
}

// Forgot reports whether a file that was read is gone.
func (s *source) Forgot(ctx context.Context, _ []byte, read []string) (bool, error) {
	names, err := s.list(ctx)
	slices.Sort(names)
	return slices.ContainsFunc(read, func(name string) bool {
		_, listed := slices.BinarySearch(names, name)
		return !listed
	}), err
}

func (s *source) Poll() time.Duration { return monitorInterval.Get(s.Options) }

func (s *source) Open(_ context.Context, name string, from []byte) (connectors.Reader, error) {
	var at position
	if from != nil {
		if err := at.decode(from); err != nil {
			return nil, err
		}
	}
	if s.bucket != nil || s.columnar != nil || s.isGzip(name) {
		return &wholeReader{source: s, name: name, at: at}, nil
	}
	return &reader{source: s, name: name, at: at, readSize: firstReadSize}, nil
}

func (s *source) Close() error { return nil }
