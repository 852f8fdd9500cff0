package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

type faultKind string

const (
	powerLoss  faultKind = "power loss"
	writeError faultKind = "write error"
	readError  faultKind = "read error"
	// suddenlyFull fails writes that the disk's free space gave no warning of. FillingUp does warn.
	suddenlyFull faultKind = "suddenly full"
	fillingUp    faultKind = "filling up"
)

// fault strikes some operations in a row on the files whose paths have some text, after passing over some.
type fault struct {
	kind        faultKind
	path        string
	skip, count int
}

// randomFault aims at the rarer files only if the workload is large enough to write them.
func randomFault(r *rand.Rand, large bool) *fault {
	f := &fault{
		kind: pick(r, powerLoss, powerLoss, writeError, readError, suddenlyFull, fillingUp),
		path: pick(r, "", "", "", ".log", ".sst", "saves"),
		skip: r.IntN(1 << r.IntN(8)), count: 1 + r.IntN(1<<r.IntN(5)),
	}
	if large {
		f.path, f.skip = pick(r, ".sst", "MANIFEST", "staging", "cold", "cold"), r.IntN(1<<r.IntN(5))
	} else if f.kind == readError {
		f.path, f.skip = "", r.IntN(20)
	}
	return f
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// disk is a file system for one life of a server.
type disk struct {
	vfs.FS
	memory *vfs.MemFS
	link   *link
	// struck says that the fault has had an effect.
	struck, full atomic.Bool
	// lost is closed when the power has gone, and halted when the server has given up.
	lost, halted chan struct{}
	halting      sync.Once

	mu     sync.Mutex
	fault  *fault
	opened bool
	crash  vfs.CrashCloneCfg
	// remains is what was left when the power went.
	remains *vfs.MemFS
}

func newDisk(memory *vfs.MemFS, w *world, r *rand.Rand) *disk {
	d := &disk{memory: memory, link: &link{world: w}, lost: make(chan struct{}), halted: make(chan struct{})}
	d.crash = vfs.CrashCloneCfg{UnsyncedDataPercent: pick(r, 0, 0, 50, 100), RNG: rand.New(rand.NewPCG(r.Uint64(), 0))}
	d.FS = errorfs.Wrap(memory, errorfs.InjectorFunc(d.inject))
	return d
}

func (d *disk) arm(f *fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = f
	d.full.Store(false)
}

func (d *disk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	if d.full.Load() {
		return vfs.DiskUsage{TotalBytes: 1 << 40, AvailBytes: 1 << 20}, nil
	}
	// With little room the server asks often, and so soon finds that it has gone.
	return vfs.DiskUsage{TotalBytes: 1 << 30, AvailBytes: 1<<27 + 32<<20}, nil
}

func (d *disk) inject(op errorfs.Op) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A failure inside Pebble's Open leaves goroutines behind that only the end of the process stops.
	if d.opened = d.opened || strings.HasSuffix(op.Path, "staging"); !d.opened && d.fault != nil && d.fault.kind != powerLoss {
		return nil
	}
	f := d.fault
	if f == nil || f.count == 0 || d.remains != nil || !strings.Contains(op.Path, f.path) ||
		(op.Kind.ReadOrWrite() == errorfs.OpIsRead) != (f.kind == readError) {
		return nil
	}
	if f.skip--; f.skip >= 0 {
		return nil
	}
	if f.count--; !d.struck.Swap(true) {
		count(fmt.Sprint(f.kind, ", ", classOf(op.Path)), 1)
	}
	switch f.kind {
	case powerLoss:
		d.cutPower()
	case fillingUp:
		d.full.Store(true)
	case suddenlyFull:
		return syscall.ENOSPC
	case writeError, readError:
		return syscall.EIO
	}
	return nil
}

func classOf(path string) string {
	for _, class := range []string{"saves", "staging", "cold", ".log", ".sst", "MANIFEST"} {
		if strings.Contains(path, class) {
			return class
		}
	}
	return "other"
}

// cutPower fixes what the next life finds. The server goes on, but nothing that it does counts. The caller holds d.mu.
func (d *disk) cutPower() {
	if d.remains == nil {
		close(d.lost)
		d.link.change(func() { d.link.cut = true })
		d.remains = d.memory.CrashClone(d.crash)
	}
}

// end cuts the power if it is still on, and returns what is left.
func (d *disk) end() *vfs.MemFS {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cutPower()
	return d.remains
}

func (d *disk) halt() {
	d.end()
	d.halting.Do(func() { close(d.halted) })
}

func (d *disk) dead() bool {
	select {
	case <-d.lost:
		return true
	default:
		return false
	}
}
