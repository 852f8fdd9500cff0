package storage

import (
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Each start makes a new manifest. The power may go at any point of the change, and keep any part of what was not synced.
func TestPowerLossWhileTheManifestChanges(t *testing.T) {
	value := func(fs vfs.FS, write bool) string {
		db, err := Open(Config{Dir: "/data", FS: fs, CacheSize: 1 << 20, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if w := db.NewWrite(); write && (w.Part().Set(CatalogKey, []byte("kept")) != nil || w.Commit() != nil) {
			t.Fatal("cannot write")
		}
		found, _, _ := db.Get(nil, CatalogKey)
		return string(found)
	}
	memory := vfs.NewCrashableMem()
	value(memory, true)

	var mu sync.Mutex
	var remains []*vfs.MemFS
	r, near := rand.New(rand.NewPCG(1, 1)), 0
	value(errorfs.Wrap(memory, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if near--; strings.Contains(op.Path, "marker.manifest") {
			near = 2
		}
		for i := 0; i < 8 && near > 0; i++ {
			remains = append(remains, memory.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: r}))
		}
		return nil
	})), false)
	if len(remains) == 0 {
		t.Fatal("the manifest did not change")
	}
	for _, fs := range remains {
		if got := value(fs, false); got != "kept" {
			t.Fatalf("got %q", got)
		}
	}
}
