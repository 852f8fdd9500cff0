package storage

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/dyntable/state"
)

// coldFolder is the folder of cold files. Each is named by the key that lists it, in hex, and a number.
type coldFolder struct {
	fs   vfs.FS
	path string

	// mu guards what follows, and is held while a list of files changes.
	mu sync.Mutex
	// files has all that are in the folder, with nil for one that is not open.
	files map[string]*coldFile
	last  uint64
}

func (c *coldFolder) open(fs vfs.FS, path string) error {
	c.fs, c.path, c.files = fs, path, map[string]*coldFile{}
	if err := fs.MkdirAll(path, 0o700); err != nil {
		return err
	}
	names, err := fs.List(path)
	for _, name := range names {
		_, number, _ := strings.Cut(name, "-")
		if n, err := strconv.ParseUint(number, 10, 64); err == nil {
			c.files[name], c.last = nil, max(c.last, n)
		}
	}
	return errors.Join(err, syncFolder(fs, fs.PathDir(path)))
}

func syncFolder(fs vfs.FS, path string) error {
	folder, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (c *coldFolder) close() (err error) {
	for _, f := range c.files {
		if f != nil {
			err = errors.Join(err, f.file.Close())
		}
	}
	return err
}

// listOf returns the key that lists the file of that name.
func listOf(name string) (Key, error) {
	prefix, _, _ := strings.Cut(name, "-")
	return hex.DecodeString(prefix)
}

// listedBy returns the files whose list lies from from up to to. The caller holds c.mu.
func (c *coldFolder) listedBy(from, to []byte) (names []string) {
	for name := range c.files {
		if key, err := listOf(name); err == nil && bytes.Compare(from, key) <= 0 && bytes.Compare(key, to) < 0 {
			names = append(names, name)
		}
	}
	return names
}

// remove deletes a file that no list has. The caller holds c.mu.
func (c *coldFolder) remove(name string) (err error) {
	if f := c.files[name]; f != nil {
		err = f.file.Close()
	}
	delete(c.files, name)
	return Failure(errors.Join(err, c.fs.RemoveAll(c.fs.PathJoin(c.path, name))))
}

// discardCold deletes the files whose lists, from from up to to, have just been deleted.
func (db *DB) discardCold(from, to []byte) (err error) {
	db.cold.mu.Lock()
	defer db.cold.mu.Unlock()
	names := db.cold.listedBy(from, to)
	if len(names) == 0 {
		return nil
	}
	if err := db.logged(func() error { return db.pebble.LogData(nil, pebble.Sync) }); err != nil {
		return err
	}
	for _, name := range names {
		err = cmp.Or(err, db.cold.remove(name))
	}
	return err
}

// coldStore is a space's evicted entries: some files, of which a later one overrides an earlier.
// Shards write it at the same time, or read it at the same time.
type coldStore struct {
	db *DB
	// list is the key under which the files' names are stored, oldest first.
	list  Key
	files []*coldFile
}

const (
	// maxColdFiles is the number of files at which some are merged.
	maxColdFiles = 16
	// coldRecordGuess is the room that is asked for each record of a new file.
	coldRecordGuess = 128
)

func (db *DB) openCold(list Key) (*coldStore, error) {
	s, folder := &coldStore{db: db, list: list}, &db.cold
	folder.mu.Lock()
	defer folder.mu.Unlock()
	stored, _, err := db.Get(nil, list)
	if err != nil {
		return nil, err
	}
	names := strings.Fields(string(stored))
	for _, name := range names {
		if folder.files[name] == nil {
			if folder.files[name], err = openColdFile(folder.fs, folder.fs.PathJoin(folder.path, name)); err != nil {
				return nil, err
			}
		}
		s.files = append(s.files, folder.files[name])
	}
	for _, name := range folder.listedBy(list, list.End()) {
		if !slices.Contains(names, name) {
			err = cmp.Or(err, folder.remove(name))
		}
	}
	return s, err
}

func (s *coldStore) Get(buffer *[]byte, key []byte) (value []byte, found bool, err error) {
	for _, f := range slices.Backward(s.files) {
		if r, found, err := f.find(key, buffer); found || err != nil {
			return r.value, found && !r.deleted, err
		}
	}
	return nil, false, nil
}

func (s *coldStore) Write(records int, fill func(state.ColdWriter) error) error {
	return s.replace(nil, records, func(w *coldWriter) error { return fill(w) })
}

// replace writes a file, and lists it after all others and in place of some.
func (s *coldStore) replace(old []*coldFile, records int, fill func(*coldWriter) error) error {
	if err := s.db.checkRoom(int64(records) * coldRecordGuess); err != nil {
		return err
	}
	folder := &s.db.cold
	folder.mu.Lock()
	folder.last++
	name := fmt.Sprintf("%x-%d", s.list, folder.last)
	folder.files[name] = nil
	folder.mu.Unlock()
	f, err := folder.write(name, records, fill)

	folder.mu.Lock()
	defer folder.mu.Unlock()
	files := slices.DeleteFunc(slices.Clone(s.files), func(f *coldFile) bool { return slices.Contains(old, f) })
	if f != nil {
		files, folder.files[name] = append(files, f), f
	} else if err = cmp.Or(err, folder.remove(name)); err != nil || len(old) == 0 {
		return err
	}
	var names []string
	for _, f := range files {
		names = append(names, f.name)
	}
	if err := s.db.logged(func() error { return s.db.pebble.Set(s.list, []byte(strings.Join(names, " ")), pebble.Sync) }); err != nil {
		return err
	}
	s.files = files
	for _, f := range old {
		err = cmp.Or(err, folder.remove(f.name))
	}
	return err
}

// write makes a durable file and opens it. It returns nil if that would have no records.
func (c *coldFolder) write(name string, records int, fill func(*coldWriter) error) (*coldFile, error) {
	path := c.fs.PathJoin(c.path, name)
	file, err := c.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, Failure(err)
	}
	w := newColdWriter(file, records)
	if err = fill(w); err == nil && w.records > 0 {
		err = cmp.Or(w.finish(), Failure(file.Sync()), Failure(syncFolder(c.fs, c.path)))
	}
	if err = cmp.Or(err, Failure(file.Close())); err != nil || w.records == 0 {
		return nil, err
	}
	return openColdFile(c.fs, path)
}

// tidy merges the newest files, if there are many, and older ones for as long as those are no larger than the rest.
func (s *coldStore) tidy() error {
	if len(s.files) < maxColdFiles {
		return nil
	}
	first, size, records := len(s.files), uint64(0), 0
	for first > 0 && (first >= maxColdFiles*3/4 || s.files[first-1].size() <= size) {
		first--
		size, records = size+s.files[first].size(), records+s.files[first].records
	}
	merged := s.files[first:]
	return s.replace(merged, records, func(w *coldWriter) error { return mergeCold(w, merged, first == 0) })
}

// mergeCold writes the last record of each key in some files. If they are all there are, it leaves deletions out.
func mergeCold(w *coldWriter, files []*coldFile, all bool) error {
	// readers are in order of their present keys, the newest file first among equals.
	type reader struct {
		*coldReader
		age int
	}
	order := func(a, b reader) int { return cmp.Or(bytes.Compare(a.record.key, b.record.key), b.age-a.age) }
	readers := make([]reader, len(files))
	for age, f := range files {
		r, err := newColdReader(f)
		if err != nil {
			return err
		}
		readers[age] = reader{r, age}
	}
	slices.SortFunc(readers, order)
	var last []byte
	for len(readers) > 0 {
		r := readers[0]
		if !bytes.Equal(r.record.key, last) && (!all || !r.record.deleted) {
			if err := w.add(r.record); err != nil {
				return err
			}
		}
		last = append(last[:0], r.record.key...)
		if err := r.advance(); err != nil {
			return err
		}
		if r.done {
			readers = readers[1:]
			continue
		}
		at, _ := slices.BinarySearchFunc(readers[1:], r, order)
		copy(readers, readers[1:at+1])
		readers[at] = r
	}
	return nil
}

// memory returns the bytes that finding entries takes.
func (s *coldStore) memory() (bytes int64) {
	for _, f := range s.files {
		bytes += int64(16*len(f.ends) + 8*len(f.filter))
	}
	return bytes
}
