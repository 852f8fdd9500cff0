package filesystem

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"streamsql/internal/sqlerr"
)

// parallelSyncs is how many files are synced at once, which lets the file system commit them together.
const parallelSyncs = 8

// publish makes local files visible. One that is not pending was published before,
// and its reader may have taken it away since.
func publish(root string, parts []part) error {
	var folders []string
	for _, p := range parts {
		path := filepath.Join(root, p.Name)
		if err := os.Rename(pendingPath(root, p.Name), path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fileError("commit file", path, err)
		}
		folders = append(folders, filepath.Dir(path))
	}
	return syncAll(folders)
}

// finishFiles publishes files that may have been open, at the sizes that their checkpoint covers.
func finishFiles(root string, parts []part) error {
	for _, p := range parts {
		if err := cutBack(pendingPath(root, p.Name), p.Size); err != nil {
			return err
		}
	}
	return publish(root, parts)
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
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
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
