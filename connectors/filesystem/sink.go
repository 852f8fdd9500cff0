package filesystem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"streamsql/connectors"
	"streamsql/internal/s3"
	"streamsql/internal/sqlerr"
)

// A file is named part-NUMBER-INCARNATION.EXTENSION. Its number is the time in
// microseconds or, if that is not greater, one more than any before it in the
// table, so names sort in writing order across jobs, restarts and clock changes.
// Until it is committed, it is called .NAME.inprogress.
const (
	partPrefix    = "part-"
	numberDigits  = 16
	pendingSuffix = ".inprogress"
)

type sink struct {
	*table
	// root is the table's folder, or its key in the bucket.
	root                   string
	incarnation, extension string
	now                    func() time.Time

	mu         sync.Mutex
	lastNumber int64
}

// Sink opens the table for writing, and creates its folder.
func (c Connector) Sink(ctx context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	s := &sink{table: checked, root: checked.resolve(checked.path), incarnation: output.Incarnation, extension: checked.traits.Extension, now: time.Now}
	if compression.Get(t.Options) == "gzip" {
		s.extension += ".gz"
	}
	if s.bucket != nil {
		return newBucketSink(ctx, s)
	}
	if info, err := os.Stat(s.root); err == nil && !info.IsDir() || err != nil && isGlob(s.path) {
		return nil, s.notAFolder()
	}
	// The entries of the folders that are made here must be as durable as the files.
	var parents []string
	for folder := s.root; !exists(folder) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		parents = append(parents, filepath.Dir(folder))
	}
	if err := os.MkdirAll(s.root, 0o777); err != nil {
		return nil, fileError("create folder", s.path, err)
	}
	return s, syncAll(parents)
}

func (s *sink) notAFolder() error {
	return sqlerr.New(sqlerr.WrongObjectType, "cannot write to %q, which is not a folder", s.path).
		WithHint("A job writes several files, so its 'path' must name a folder.")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// newName returns the name of the next file in a folder of the table.
func (s *sink) newName(folder string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastNumber = max(s.lastNumber+1, s.now().UnixMicro())
	return filepath.Join(folder, fmt.Sprintf("%s%0*d-%s.%s", partPrefix, numberDigits, s.lastNumber, s.incarnation, s.extension))
}

func (s *sink) Commit(_ context.Context, receipts [][]byte) error {
	all, err := decodeReceipts(receipts)
	if err != nil {
		return err
	}
	return publish(s.root, all.Finished)
}

func (s *sink) Recover(ctx context.Context, receipts [][]byte) error {
	if err := s.complete(ctx, receipts); err != nil {
		return err
	}
	// The final separator makes the walk enter a root that is a link.
	return filepath.WalkDir(s.root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return fileError("read folder", path, err)
		}
		if s.survey(entry.Name()) {
			if err := os.Remove(path); err != nil {
				return fileError("remove file", path, err)
			}
		}
		return ctx.Err()
	})
}

// complete makes visible all that the receipts of the last checkpoint cover. If the table's path has been altered
// since, the files are either still at the former one, or have been moved along.
func (s *sink) complete(ctx context.Context, receipts [][]byte) error {
	all, err := decodeReceipts(receipts)
	if err != nil {
		return err
	}
	here := s.resolve(s.path)
	for _, path := range slices.Compact([]string{cmp.Or(all.Path, here), here}) {
		bucket, key, inS3 := s3.Split(path)
		switch own, _, _ := s3.Split(here); {
		case !inS3:
			err = finishFiles(path, slices.Concat(all.Finished, all.Open))
		case s.bucket != nil && bucket == own:
			err = moveObjects(ctx, s.bucket, key, all.Finished)
		default:
			s.Log.Warn("files may be left hidden in a table's former bucket", "table", s.Name, "path", path, "suffix", pendingSuffix)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// survey notes the number of a file that recovery finds, and reports whether this incarnation left it pending.
func (s *sink) survey(name string) (abandoned bool) {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "."), partPrefix)
	if !ok || len(rest) <= numberDigits {
		return false
	}
	if number, err := strconv.ParseInt(rest[:numberDigits], 10, 64); err == nil {
		s.lastNumber = max(s.lastNumber, number)
	}
	return strings.HasPrefix(rest[numberDigits:], "-"+s.incarnation+".") && strings.HasSuffix(name, pendingSuffix)
}

func (s *sink) Close() error { return nil }
