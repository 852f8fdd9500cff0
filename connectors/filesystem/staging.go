package filesystem

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// staging holds the bytes of one writer's files until they are committed.
type staging interface {
	// append adds to a file, which has p.Size bytes so far.
	append(p part, data []byte) error
	// seal returns what makes all that was appended durable, and may run while more is.
	seal() func() error
	close() error
}

// writebackBytes of a file are sent to disk together, so that a checkpoint's sync has little left to wait for.
const writebackBytes = 8 << 20

// hiddenFiles stages local files under their pending names.
type hiddenFiles struct {
	*sink
	// unsynced has the files and folders that changed since the last checkpoint.
	unsynced map[string]bool
}

func (h *hiddenFiles) append(p part, data []byte) error {
	if h.unsynced == nil {
		h.unsynced = map[string]bool{}
	}
	path, flags := pendingPath(h.root, p.Name), os.O_WRONLY|os.O_APPEND
	if h.unsynced[path] = true; p.Size == 0 {
		flags |= os.O_CREATE | os.O_EXCL
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fileError("create folder", filepath.Dir(path), err)
		}
		for folder := p.Name; folder != "."; {
			folder = filepath.Dir(folder)
			h.unsynced[filepath.Join(h.root, folder)] = true
		}
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err == nil {
		_, err = file.Write(data)
		if p.Size/writebackBytes != (p.Size+int64(len(data)))/writebackBytes {
			startWriteback(file)
		}
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fileError("write file", path, err)
	}
	return nil
}

func (h *hiddenFiles) seal() func() error {
	paths := slices.Collect(maps.Keys(h.unsynced))
	h.unsynced = nil
	return func() error { return syncAll(paths) }
}

func (h *hiddenFiles) close() error { return nil }
