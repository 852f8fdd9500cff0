package storage

import (
	"cmp"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"streamsql/internal/s3/s3test"
	"streamsql/internal/sqlerr"
)

func openOn(t *testing.T, fs vfs.FS) *DB {
	t.Helper()
	db, err := Open(Config{Dir: "/data", FS: fs, CacheSize: 1 << 20, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func save(t *testing.T, db *DB, to Location) error {
	draft, err := db.NewSavepoint(t.Context(), "s", to)
	if err != nil {
		return err
	}
	if err = draft.Capture(); err == nil {
		err = draft.Publish(t.Context())
	}
	_ = draft.Close(t.Context()) // The same fault may strike it.
	return err
}

// A start that is cut short can leave the old log flushed and no new one.
func TestSavepointAfterAStartWithNothingToReplay(t *testing.T) {
	fs, to := vfs.NewMem(), Location{Path: "/saved"}
	db := openOn(t, fs)
	w := db.NewWrite()
	if err := cmp.Or(w.Part().Set(CatalogKey, []byte("kept")), w.Commit(), db.Close(), openOn(t, fs).Close()); err != nil {
		t.Fatal(err)
	}
	names, _ := fs.List("/data/store")
	for _, name := range names {
		if strings.HasSuffix(name, ".log") && fs.Remove("/data/store/"+name) != nil {
			t.Fatal("cannot remove ", name)
		}
	}
	db = openOn(t, fs)
	if err := cmp.Or(save(t, db, to), db.Close()); err != nil {
		t.Fatal(err)
	}
	var found []byte
	_, err := Restore(t.Context(), to, Config{Dir: "/restored", FS: fs, Log: slog.New(slog.DiscardHandler)}, func(db *DB) (err error) {
		found, _, err = db.Get(nil, CatalogKey)
		return err
	})
	if err != nil || string(found) != "kept" {
		t.Fatalf("got %q, %v", found, err)
	}
}

// The staging folder fails from each of a savepoint's operations on, in turn.
func TestDiskErrorsInASavepoint(t *testing.T) {
	bucket := s3test.Start(t)
	to := Location{Path: "s3://" + s3test.Bucket + "/s", Options: map[string]string{}}
	for pairs := bucket.Options(); len(pairs) > 0; pairs = pairs[2:] {
		to.Options[pairs[0]] = pairs[1]
	}
	var left atomic.Int64
	left.Store(1 << 30)
	db := openOn(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.Contains(op.Path, stagingFolder) && left.Add(-1) < 0 {
			return syscall.EIO
		}
		return nil
	})))
	defer db.Close()
	for n := int64(0); ; n++ {
		left.Store(n)
		if err := save(t, db, to); err == nil {
			return
		} else if !sqlerr.Is(err, sqlerr.IOError) {
			t.Fatalf("after %d operations: %s: %v", n, sqlerr.From(err).Code, err)
		}
	}
}
