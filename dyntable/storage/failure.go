package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"streamsql/internal/sqlerr"
)

// maxReserve is how much of the disk is left to Pebble, which cannot outlive a failure
// to write its log or manifest. A small disk keeps an eighth.
const maxReserve = 256 << 20

// ErrDisk is in every error of the disk after which the same thing may be tried again.
var ErrDisk = errors.New("cannot use the data directory")

// Failure classes an error of the disk. It returns nil for nil.
func Failure(err error) error {
	switch {
	case err == nil:
		return nil
	case pebble.IsCorruptionError(err):
		return Damaged(err)
	case errors.Is(err, syscall.ENOSPC):
		return sqlerr.New(sqlerr.DiskFull, "%w", fmt.Errorf("%w: %w", ErrDisk, err)).
			WithHint("Make room on its disk, or drop something. Jobs go on by themselves.")
	}
	return sqlerr.New(sqlerr.IOError, "%w", fmt.Errorf("%w: %w", ErrDisk, err))
}

// Damaged classes an error in decoding what was stored.
func Damaged(err error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the data directory is damaged: %w", err).WithHint("Restore a savepoint.")
}

// checkRoom refuses to write some bytes that would cut into the reserve. It asks the
// system again after each 64th of the room that it last found.
func (db *DB) checkRoom(bytes int64) error {
	const leastWrite = 4 << 10
	if db.allowance.Add(-max(bytes, leastWrite)) >= 0 {
		return nil
	}
	usage, err := db.options.FS.GetDiskUsage(db.dir)
	if errors.Is(err, vfs.ErrUnsupported) {
		return nil
	} else if err != nil {
		return Failure(err)
	}
	room := int64(usage.AvailBytes) - int64(min(usage.TotalBytes/8, maxReserve)) - bytes
	if db.allowance.Store(min(room/64, 1<<20)); room < 0 && usage.TotalBytes > 0 {
		return Failure(syscall.ENOSPC)
	}
	return nil
}

// logged runs a call that writes Pebble's log. A panic in it leaves Pebble's locks held, so there is no going on after one.
func (db *DB) logged(write func() error) error {
	db.copying.RLock()
	defer db.copying.RUnlock()
	defer func() {
		if cause := recover(); cause != nil {
			db.options.Logger.Fatalf("%v", cause)
		}
	}()
	return Failure(write())
}

// logger passes Pebble's messages on.
type logger struct {
	log  *slog.Logger
	halt func()
}

func (l logger) Infof(format string, args ...any) {
	l.log.Debug("storage", "message", fmt.Sprintf(format, args...))
}

func (l logger) Errorf(format string, args ...any) {
	l.log.Error("storage", "message", fmt.Sprintf(format, args...))
}

// Fatalf must not return: it is called when only recovery can tell what is on the disk.
func (l logger) Fatalf(format string, args ...any) {
	l.log.Error("stopping, because the data directory cannot be written; the next start recovers all that was acknowledged",
		"error", fmt.Sprintf(format, args...))
	if l.halt == nil {
		os.Exit(1)
	}
	l.halt()
	select {}
}
