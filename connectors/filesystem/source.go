package filesystem

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"streamsql/connectors"
)

type source struct {
	*table
	scanned []int
	// outputs has, for each column that records carry, its place in scanned, or -1.
	outputs []int
	// watched says that files may still be written, so a line counts only once it has ended.
	watched bool
	// names and sizes are what there was at the start, for a watched table that is read only up to then.
	names []string
	sizes map[string]int64

	decoders sync.Pool
}

// Source opens the table for reading.
func (c Connector) Source(ctx context.Context, t connectors.Table, scan connectors.Scan) (connectors.Source, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	s := &source{table: checked, scanned: scan.Columns, watched: monitorInterval.IsSet(t.Options)}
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
		if info, err := os.Stat(s.resolve(name)); err == nil {
			s.names, s.sizes[name] = append(s.names, name), info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fileError("open", name, err)
		}
	}
	return nil
}

// endless reports whether reading goes on for ever.
func (s *source) endless() bool { return s.watched && s.sizes == nil }

func (s *source) Partitions(ctx context.Context) ([]string, error) {
	if s.sizes != nil {
		return slices.Clone(s.names), nil
	}
	return s.list(ctx)
}

func (s *source) Poll() time.Duration { return monitorInterval.Get(s.Options) }

func (s *source) Open(_ context.Context, name string, from []byte) (connectors.Reader, error) {
	r := &reader{source: s, name: name, readSize: firstReadSize}
	if from == nil {
		return r, nil
	}
	return r, r.at.decode(from)
}

func (s *source) Close() error { return nil }
