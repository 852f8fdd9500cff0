package filesystem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"streamsql/connectors"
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

// parallelSyncs is how many files are synced at once, which lets the file system commit them together.
const parallelSyncs = 8

type sink struct {
	*table
	root string
	// suffix ends the name of each of this incarnation's files.
	suffix string
	now    func() time.Time

	mu         sync.Mutex
	lastNumber int64
}

// receipt is what one writer has prepared.
type receipt struct {
	// Finished files are to be made visible.
	Finished []part `json:",omitempty"`
	// Open files go on being written.
	Open []part `json:",omitempty"`
}

// part is a file, by its final name within the table, and how much of it is covered by the checkpoint.
type part struct {
	Name string
	Size int64
}

// Sink opens the table for writing, and creates its folder.
func (c Connector) Sink(ctx context.Context, t connectors.Table, output connectors.Output) (connectors.Sink, error) {
	checked, err := c.check(t)
	if err != nil {
		return nil, err
	}
	s := &sink{
		table: checked, root: checked.resolve(checked.path), now: time.Now,
		suffix: "-" + output.Incarnation + "." + checked.records.Extension,
	}
	if compression.Get(t.Options) == "gzip" {
		s.suffix += ".gz"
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
	return filepath.Join(folder, fmt.Sprintf("%s%0*d%s", partPrefix, numberDigits, s.lastNumber, s.suffix))
}

// pendingPath returns where the file of that name is until it is committed.
func (s *sink) pendingPath(name string) string {
	return filepath.Join(s.root, filepath.Dir(name), "."+filepath.Base(name)+pendingSuffix)
}

func decodeReceipts(receipts [][]byte) (all receipt, err error) {
	for _, stored := range receipts {
		var r receipt
		if len(stored) == 0 {
			continue
		}
		if err := json.Unmarshal(stored, &r); err != nil {
			return all, sqlerr.New(sqlerr.DataCorrupted, "invalid receipt for files: %w", err)
		}
		all.Finished, all.Open = append(all.Finished, r.Finished...), append(all.Open, r.Open...)
	}
	return all, nil
}

func (s *sink) Commit(_ context.Context, receipts [][]byte) error {
	all, err := decodeReceipts(receipts)
	if err != nil {
		return err
	}
	return s.publish(all.Finished)
}

// publish makes files visible. One that is not pending was published before,
// and its reader may have taken it away since.
func (s *sink) publish(parts []part) error {
	var folders []string
	for _, p := range parts {
		path := filepath.Join(s.root, p.Name)
		if err := os.Rename(s.pendingPath(p.Name), path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fileError("commit file", path, err)
		}
		folders = append(folders, filepath.Dir(path))
	}
	return syncAll(folders)
}

// Recover also finishes the files that were open, at the size that the checkpoint covers.
func (s *sink) Recover(ctx context.Context, receipts [][]byte) error {
	all, err := decodeReceipts(receipts)
	if err != nil {
		return err
	}
	parts := append(all.Finished, all.Open...)
	for _, p := range parts {
		if err := cutBack(s.pendingPath(p.Name), p.Size); err != nil {
			return err
		}
	}
	if err := s.publish(parts); err != nil {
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

// survey notes the number of a file that recovery finds, and reports whether this incarnation left it pending.
func (s *sink) survey(name string) (abandoned bool) {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "."), partPrefix)
	if !ok || len(rest) <= numberDigits {
		return false
	}
	if number, err := strconv.ParseInt(rest[:numberDigits], 10, 64); err == nil {
		s.lastNumber = max(s.lastNumber, number)
	}
	return rest[numberDigits:] == s.suffix+pendingSuffix
}

// cutBack drops what was written to a pending file after its checkpoint.
func cutBack(path string, size int64) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == size:
		return nil
	case err == nil && info.Size() < size:
		return sqlerr.New(sqlerr.DataCorrupted, "file %q has %d bytes, but %d were written", path, info.Size(), size)
	case err == nil:
		err = os.Truncate(path, size)
	}
	if err != nil {
		return fileError("recover file", path, err)
	}
	return syncAll([]string{path})
}

// syncAll makes files and folders durable, each once. A folder that a reader has taken away needs nothing.
func syncAll(paths []string) error {
	var group errgroup.Group
	group.SetLimit(parallelSyncs)
	done := map[string]bool{}
	for _, path := range paths {
		if done[path] {
			continue
		}
		done[path] = true
		group.Go(func() error {
			file, err := os.Open(path)
			if err == nil {
				err = errors.Join(file.Sync(), file.Close())
			} else if errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(path, pendingSuffix) {
				return nil
			}
			if err != nil {
				return fileError("sync", path, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *sink) Close() error { return nil }
