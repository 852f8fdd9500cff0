package storage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// A savepoint is a folder, on a disk or in a bucket, with copies of a data directory's store and evicted state, as a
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
	// Options are listed with it.
	Options map[string]string
	place   place
	// captured has links to the database's files.
	captured folder
	// inside says that it goes into the data directory, and begun that it has files there.
	inside, begun bool
}

// NewSavepoint checks a savepoint's name and location. An empty path means a folder in the data directory.
func (db *DB) NewSavepoint(ctx context.Context, name string, to Location) (_ *SavepointDraft, err error) {
	fs := db.options.FS
	if _, err := db.FindSavepoint(name); !sqlerr.Is(err, sqlerr.UndefinedObject) {
		return nil, cmp.Or(err, error(sqlerr.New(sqlerr.DuplicateObject, "savepoint %q already exists", name)))
	}
	d := &SavepointDraft{db: db, captured: folder{fs, db.stagingPath()}, inside: to.Path == ""}
	if d.inside {
		to.Path = fs.PathJoin(db.dir, savepointsFolder, strings.ReplaceAll(url.PathEscape(name), ".", "%2E"))
		if err := (folder{fs, to.Path}).remove(ctx, nil); err != nil { // It is what a crash left of an earlier try.
			return nil, err
		}
	}
	if d.place, err = to.open(fs); err != nil {
		return nil, err
	}
	for _, own := range []string{storeFolder, evictedFolder, stagingFolder} {
		if strings.HasPrefix(d.place.String()+"/", fs.PathJoin(absolute(fs, db.dir), own)+"/") {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%q lies among the server's own files", d.place)
		}
	}
	if empty, err := d.place.empty(ctx); err != nil {
		return nil, err
	} else if !empty {
		return nil, sqlerr.New(sqlerr.DuplicateFile, "folder %q is not empty", d.place).WithHint("Give each savepoint a folder of its own.")
	}
	d.manifest = manifest{FormatVersion: FormatVersion, Savepoint: Savepoint{Name: name, Location: d.place.String()}}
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
	evicted := fs.PathJoin(d.captured.path, evictedFolder)
	if err := cmp.Or(fs.MkdirAll(evicted, 0o700), db.pebble.Checkpoint(fs.PathJoin(d.captured.path, storeFolder))); err != nil {
		return Failure(err)
	}
	for name := range db.cold.files {
		key, _ := listOf(name) // No list has a file of another name.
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
	for _, part := range []string{storeFolder, evictedFolder} {
		names, err := fs.List(fs.PathJoin(d.captured.path, part))
		if err != nil {
			return Failure(err)
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			info, err := fs.Stat(fs.PathJoin(d.captured.path, part, name))
			if err != nil {
				return Failure(err)
			}
			d.Files, d.Bytes = append(d.Files, copiedFile{Folder: part, Name: name}), d.Bytes+info.Size()
		}
	}
	if d.inside {
		if err := db.checkRoom(d.Bytes); err != nil {
			return err
		}
	}
	d.begun = true
	copies, err := copyFiles(ctx, d.captured, d.place, d.Files)
	if err != nil {
		return err
	}
	d.Files = copies
	text, _ := json.MarshalIndent(d.manifest, "", "\t") // plain data
	text = append(text, '\n')
	if _, err := d.place.write(ctx, manifestFile, io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text)))); err != nil {
		return err
	}
	text, _ = json.Marshal(Listing{d.Savepoint, d.Options}) // plain data
	w := db.NewWrite()
	defer w.Abort()
	w.Frees = true // A savepoint on another disk is of most use when this one is full.
	if err := cmp.Or(d.place.sync(), w.Part().Set(savepointKey(d.Name), text)); err != nil {
		return err
	}
	err = w.Commit()
	d.begun = err != nil
	return err
}

// cleanUpTime is how long the removal of a savepoint that has failed may take.
const cleanUpTime = 30 * time.Second

// Close removes the captured files, and the savepoint's own unless it is complete. It does so even if ctx has ended.
func (d *SavepointDraft) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	err := d.db.options.FS.RemoveAll(d.captured.path)
	if d.begun {
		err = errors.Join(err, d.place.remove(ctx, d.Files))
	}
	return err
}

// Listing is what the database keeps of a savepoint.
type Listing struct {
	Savepoint
	// Options reach its location. They may name secrets.
	Options map[string]string `json:",omitempty"`
}

// FindSavepoint returns a savepoint that was made of this database.
func (db *DB) FindSavepoint(name string) (listed Listing, _ error) {
	text, found, err := db.Get(nil, savepointKey(name))
	if err != nil {
		return listed, err
	} else if !found {
		return listed, sqlerr.New(sqlerr.UndefinedObject, "savepoint %q does not exist", name)
	}
	if err := json.Unmarshal(text, &listed); err != nil {
		return listed, Damaged(err)
	}
	return listed, nil
}

// DeleteSavepoint deletes a savepoint's files, if they are still where they were put.
func (db *DB) DeleteSavepoint(ctx context.Context, s Savepoint, options map[string]string) error {
	at, err := Location{s.Location, options}.open(db.options.FS)
	if err != nil {
		return err
	}
	switch m, err := readManifest(ctx, at); {
	case sqlerr.Is(err, sqlerr.UndefinedFile) || sqlerr.Is(err, sqlerr.DataCorrupted):
		return nil
	case err != nil || !m.CreatedAt.Equal(s.CreatedAt):
		return err
	default:
		return at.remove(ctx, m.Files)
	}
}

// ForgetSavepoint takes a savepoint off the list.
func (db *DB) ForgetSavepoint(name string) error {
	w := db.NewWrite()
	defer w.Abort()
	w.Frees = true
	if err := w.Part().Delete(savepointKey(name)); err != nil {
		return err
	}
	return w.Commit()
}
