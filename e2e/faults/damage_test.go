package faults

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// damageFile flips a bit of a table or of evicted state. Each answer must then be right, or an error that says why not.
func (s *simulation) damageFile() {
	s.boot(nil)
	s.stop()
	var paths []string
	folder, suffix := "/data/store/", ".sst"
	if s.large {
		folder, suffix = "/data/cold/", ""
	}
	names, _ := s.memory.List(folder)
	for _, name := range slices.Sorted(slices.Values(names)) {
		if strings.HasSuffix(name, suffix) {
			paths = append(paths, folder+name)
		}
	}
	if len(paths) == 0 {
		return
	}
	if err := flipBit(s.memory, pick(s.r, paths...), s.r); err != nil {
		s.t.Fatal(err)
	}
	count("bit flipped in "+folder, 1)
	var err error
	s.server, err = open(s.t, s.config("/data"), s.disk.halted)
	for _, check := range s.model.checks() {
		var got string
		if s.server != nil {
			got, err = s.query(check[0])
		}
		if err == nil && got != check[1] || err != nil && !sqlerr.Is(err, sqlerr.DataCorrupted) {
			s.t.Fatalf("with a damaged file, %s\n got %s, %v\nwant %s", check[0], got, err, check[1])
		}
	}
}

func flipBit(fs vfs.FS, name string, r *rand.Rand) error {
	file, err := fs.OpenReadWrite(name, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	at, b := r.Int64N(info.Size()), make([]byte, 1)
	_, readErr := file.ReadAt(b, at)
	_, err = file.WriteAt([]byte{b[0] ^ 1<<r.IntN(8)}, at)
	return errors.Join(readErr, err)
}
