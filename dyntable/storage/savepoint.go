package storage

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// A savepoint is a folder with copies of a data directory's store and evicted state, as a
// crash would have left them, and a manifest, which is written last.
const (
	savepointsFolder = "savepoints"
	manifestFile     = "savepoint.json"
)

// Savepoint describes a copy of the database.
type Savepoint struct {
	Name, Location string
	CreatedAt      time.Time
	Bytes          int64
}

type manifest struct {
	FormatVersion string
	Savepoint
	Files []copiedFile
}

func savepointKey(name string) Key { return append(slices.Clone(savepointsKey), name...) }

// Savepoints lists the savepoints that were made of this database, by name.
func (db *DB) Savepoints() (all []Savepoint, err error) {
	err = db.Scan(savepointsKey, savepointsKey.End(), func(_, text []byte) error {
		all = append(all, Savepoint{})
		return json.Unmarshal(text, &all[len(all)-1])
	})
	return all, err
}

// SavepointDraft is a savepoint in the making. Its methods are called in order, and Close in any case.
type SavepointDraft struct {
	db *DB
	manifest
	// captured is a folder of links to the database's files.
	captured string
	// inside says that it goes into the data directory, and begun that it has files there.
	inside, begun bool
}

// NewSavepoint checks a savepoint's name and folder. An empty folder name means one in the data directory.
func (db *DB) NewSavepoint(name, folder string) (*SavepointDraft, error) {
	fs := db.options.FS
	if _, found, err := db.Get(nil, savepointKey(name)); err != nil {
		return nil, err
	} else if found {
		return nil, sqlerr.New(sqlerr.DuplicateObject, "savepoint %q already exists", name)
	}
	d := &SavepointDraft{db: db, captured: db.stagingPath(), inside: folder == ""}
	if d.inside {
		folder = fs.PathJoin(db.dir, savepointsFolder, strings.ReplaceAll(url.PathEscape(name), ".", "%2E"))
		if err := removeSavepoint(fs, folder); err != nil { // It is what a crash left of an earlier try.
			return nil, Failure(err)
		}
	}
	folder, dir := absolute(fs, folder), absolute(fs, db.dir)
	for _, own := range []string{storeFolder, evictedFolder, stagingFolder} {
		if strings.HasPrefix(folder+"/", fs.PathJoin(dir, own)+"/") {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%q lies among the server's own files", folder)
		}
	}
	if names, err := fs.List(folder); len(names) > 0 {
		return nil, sqlerr.New(sqlerr.DuplicateFile, "folder %q is not empty", folder).WithHint("Give each savepoint a folder of its own.")
	} else if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, copyFailure(err)
	}
	d.manifest = manifest{FormatVersion: FormatVersion, Savepoint: Savepoint{Name: name, Location: folder}}
	return d, nil
}

func absolute(fs vfs.FS, path string) string {
	if whole, err := filepath.Abs(path); err == nil && vfs.Root(fs) == vfs.Default {
		return whole
	}
	return fs.PathJoin(path)
}

// Capture fixes the savepoint's contents. Writes wait while it links the files and copies Pebble's log.
func (d *SavepointDraft) Capture() error {
	db, fs := d.db, d.db.options.FS
	if err := db.logged(func() error { return db.pebble.LogData(nil, pebble.Sync) }); err != nil {
		return err
	}
	db.cold.mu.Lock()
	defer db.cold.mu.Unlock()
	db.copying.Lock()
	defer db.copying.Unlock()
	d.CreatedAt = time.Now()
	evicted := fs.PathJoin(d.captured, evictedFolder)
	if err := cmp.Or(fs.MkdirAll(evicted, 0o700), db.pebble.Checkpoint(fs.PathJoin(d.captured, storeFolder))); err != nil {
		return Failure(err)
	}
	for name := range db.cold.files {
		prefix, _, _ := strings.Cut(name, "-")
		key, _ := hex.DecodeString(prefix) // No list has a file of another name.
		list, _, err := db.Get(nil, key)
		if slices.Contains(strings.Fields(string(list)), name) {
			err = Failure(vfs.LinkOrCopy(fs, fs.PathJoin(db.cold.path, name), fs.PathJoin(evicted, name)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Publish copies the captured files to the savepoint's folder, and lists it.
func (d *SavepointDraft) Publish(ctx context.Context) error {
	db, fs := d.db, d.db.options.FS
	for _, folder := range []string{storeFolder, evictedFolder} {
		names, err := fs.List(fs.PathJoin(d.captured, folder))
		if err != nil {
			return Failure(err)
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			info, err := fs.Stat(fs.PathJoin(d.captured, folder, name))
			if err != nil {
				return Failure(err)
			}
			d.Files, d.Bytes = append(d.Files, copiedFile{Folder: folder, Name: name}), d.Bytes+info.Size()
		}
	}
	if d.inside {
		if err := db.checkRoom(d.Bytes); err != nil {
			return err
		}
	}
	d.begun = true
	var err error
	if d.Files, err = copyFiles(ctx, fs, d.captured, d.Location, d.Files); err != nil {
		return err
	}
	text, _ := json.MarshalIndent(d.manifest, "", "\t") // plain data
	if _, err := writeFile(ctx, fs, fs.PathJoin(d.Location, manifestFile), strings.NewReader(string(text)+"\n")); err != nil {
		return err
	}
	text, _ = json.Marshal(d.Savepoint) // plain data
	w := db.NewWrite()
	defer w.Abort()
	w.Frees = true // A savepoint on another disk is of most use when this one is full.
	if err := cmp.Or(copyFailure(syncFolder(fs, d.Location)), w.Part().Set(savepointKey(d.Name), text)); err != nil {
		return err
	}
	err = w.Commit()
	d.begun = err != nil
	return err
}

// Close removes the captured files, and the savepoint's own unless it is complete.
func (d *SavepointDraft) Close() {
	fs := d.db.options.FS
	err := fs.RemoveAll(d.captured)
	if d.begun {
		err = errors.Join(err, removeSavepoint(fs, d.Location))
	}
	if err != nil {
		d.db.options.Logger.Errorf("cleaning up after a savepoint: %v", err)
	}
}

// DropSavepoint forgets a savepoint, and deletes its files if they are still where they were put.
func (db *DB) DropSavepoint(name string) error {
	text, found, err := db.Get(nil, savepointKey(name))
	if err != nil {
		return err
	} else if !found {
		return sqlerr.New(sqlerr.UndefinedObject, "savepoint %q does not exist", name)
	}
	var listed Savepoint
	if err := json.Unmarshal(text, &listed); err != nil {
		return Damaged(err)
	}
	if m, err := readManifest(db.options.FS, listed.Location); err == nil && m.CreatedAt.Equal(listed.CreatedAt) {
		if err := removeSavepoint(db.options.FS, listed.Location); err != nil {
			return copyFailure(err)
		}
	}
	w := db.NewWrite()
	defer w.Abort()
	w.Frees = true
	if err := w.Part().Delete(savepointKey(name)); err != nil {
		return err
	}
	return w.Commit()
}

// removeSavepoint deletes a savepoint's files, and its folder unless something else is in it.
func removeSavepoint(fs vfs.FS, folder string) error {
	if _, err := fs.Stat(folder); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, name := range []string{storeFolder, evictedFolder, manifestFile} {
		if err := fs.RemoveAll(fs.PathJoin(folder, name)); err != nil {
			return err
		}
	}
	_ = fs.Remove(folder) // It may hold other files, or be a mount point.
	return nil
}
