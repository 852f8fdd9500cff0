package storage

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

func openTestCold(t *testing.T, fs vfs.FS) (*DB, *coldStore) {
	db, err := Open(Config{Dir: "data", FS: fs, CacheSize: 1 << 20, Log: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	s, err := db.openCold(Of(7, cold).Uint32(0))
	if err != nil {
		t.Fatal(err)
	}
	return db, s
}

// testKey gives every three numbers the same place.
func testKey(n int) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(n/3)*7919), byte(n%3))
}

// writeChanges stores a value for each number, or deletes it for nil.
func writeChanges(t *testing.T, s *coldStore, changes map[int][]byte) {
	err := s.Write(len(changes), func(w state.ColdWriter) (err error) {
		for _, n := range slices.Sorted(maps.Keys(changes)) {
			if err != nil {
				break
			} else if changes[n] == nil {
				err = w.Delete(testKey(n))
			} else {
				err = w.Set(testKey(n), changes[n])
			}
		}
		return err
	})
	if err == nil {
		err = s.tidy()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestColdStoreIsAMapThatSurvivesPowerLoss(t *testing.T) {
	const keys = 2000
	r, fs, model := rand.New(rand.NewPCG(1, 2)), vfs.NewCrashableMem(), map[int][]byte{}
	db, s := openTestCold(t, fs)
	for round := range 120 {
		changes := map[int][]byte{}
		for range r.IntN(300) {
			n := r.IntN(keys)
			if changes[n] = nil; r.IntN(4) > 0 {
				changes[n] = bytes.Repeat([]byte{byte(round)}, r.IntN(1<<r.IntN(12)))
			}
		}
		writeChanges(t, s, changes)
		if maps.Copy(model, changes); round%25 == 0 {
			fs = fs.CrashClone(vfs.CrashCloneCfg{})
			if err := db.Close(); err != nil {
				t.Fatal(err)
			}
			db, s = openTestCold(t, fs)
		}
		var buffer []byte
		for n := range keys {
			if value, found, err := s.Get(&buffer, testKey(n)); err != nil || found != (model[n] != nil) || found && !bytes.Equal(value, model[n]) {
				t.Fatalf("round %d, key %d: got %d bytes, %v, %v; want %d bytes", round, n, len(value), found, err, len(model[n]))
			}
		}
	}
	if names, _ := fs.List("data/cold"); len(names) != len(s.files) || len(names) >= maxColdFiles {
		t.Errorf("the folder has %d files, and the store %d", len(names), len(s.files))
	}
	if err := db.Discard(Object(7), Object(7).End()); err != nil {
		t.Fatal(err)
	}
	if names, _ := fs.List("data/cold"); len(names) > 0 {
		t.Errorf("%v are left of a dropped object", names)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestDamagedColdFileIsReported(t *testing.T) {
	fs := vfs.NewMem()
	db, s := openTestCold(t, fs)
	defer db.Close()
	writeChanges(t, s, map[int][]byte{1: []byte("a value")})
	file, err := fs.OpenReadWrite("data/cold/"+s.files[0].name, vfs.WriteCategoryUnspecified)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteAt([]byte("A"), 11); err != nil {
		t.Fatal(err)
	}
	if _, _, err := s.Get(new([]byte), testKey(1)); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Errorf("got %v, want an error that the data is damaged", err)
	}
}
