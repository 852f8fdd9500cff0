package faults

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/dyntable"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/internal/testserver"
)

var writeFixture = flag.Bool("write-data-directory", false, "write the data directory in testdata anew")

// fixture is a data directory, packed, in which testdata/before.sql has been run.
const fixture = "testdata/format-" + storage.FormatVersion + ".zip"

func (s *server) runFile(path string) {
	s.t.Helper()
	script, err := os.ReadFile(path)
	if err != nil {
		s.t.Fatal(err)
	}
	s.run(strings.Split(strings.TrimSuffix(string(script), ";\n"), ";\n")...)
}

// startBefore starts a server in a new directory, and brings it to where the fixture is.
func startBefore(t *testing.T, dir string, w *world, memory int64) *server {
	config := configure(nil, dir, &link{world: w})
	config.Memory = memory
	s := start(t, config)
	s.runFile("testdata/before.sql")
	s.offer(w, 7, "importer", "(7)")
	s.run("CHECKPOINT")
	return s
}

func packFixture(t *testing.T) {
	dir := t.TempDir()
	s := startBefore(t, dir, newWorld(), 4<<20)
	testserver.Until(t, "something is evicted", func() bool {
		evicted, _ := os.ReadDir(filepath.Join(dir, "cold"))
		return len(evicted) > 0
	})
	s.stop()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), os.WriteFile(fixture, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func unpackFixture(t *testing.T) (dir string) {
	archive, err := zip.OpenReader(fixture)
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	if err := errors.Join(os.CopyFS(dir, archive), archive.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

// contents runs the second script, and returns what each table and view then holds and what the sink was given meanwhile.
func (s *server) contents(w *world) map[string]string {
	s.run("CHECKPOINT")
	w.take("pairs")
	s.runFile("testdata/after.sql")
	s.offer(w, 12, "importer", "(12)")
	s.run("CHECKPOINT")
	all := map[string]string{"the sink": w.take("pairs"), "bad rows": s.run("SELECT job, error_code FROM streamsql.bad_rows")}
	for _, r := range s.engine.Catalog().Relations {
		if r.Kind != catalog.OutsideTable {
			s.run("SELECT * FROM " + r.Name)
			all[r.Name] = strings.Join(slices.Sorted(slices.Values(s.rows)), " ")
		}
	}
	return all
}

// TestStoredDataDirectoryCarriesOn fails when a change makes the server misread what an earlier
// one wrote. Such a change needs a migration, or a new storage.FormatVersion.
func TestStoredDataDirectoryCarriesOn(t *testing.T) {
	if *writeFixture {
		packFixture(t)
	}
	w := newWorld()
	want := startBefore(t, t.TempDir(), w, 64<<20).contents(w)

	w = newWorld()
	w.available = 7
	config := configure(nil, unpackFixture(t), &link{world: w})
	config.Workers = 3
	got := start(t, config).contents(w)
	for name, rows := range want {
		if rows == "" {
			t.Errorf("%s is empty, and so shows nothing", name)
		} else if got[name] != rows {
			t.Errorf("%s\n got %.2000s\nwant %.2000s", name, got[name], rows)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	config := configure(vfs.NewMem(), "/data", nil)
	start(t, config).stop()
	db, err := pebble.Open("/data/store", &pebble.Options{FS: config.FS})
	if err != nil {
		t.Fatal(err)
	}
	const newer = storage.FormatVersion + "0"
	if err := errors.Join(db.Set([]byte("f"), []byte(newer), pebble.Sync), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err = dyntable.Open(config); !sqlerr.Is(err, sqlerr.ObjectNotInPrerequisiteState) || !strings.Contains(fmt.Sprint(err), "has format version "+newer) {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
}
