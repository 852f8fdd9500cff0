// Package epochlog keeps the changes of a stored table or view, by epoch.
//
// A [Log] is the newest entries, in memory; its caller guards it. [Entry.Write] and [Read] are
// the way to and from the disk. Who reads a log, and how far each has come, is the engine's to know.
package epochlog

import (
	"cmp"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/table"
)

// Entry is a relation's changes at one epoch. It is not changed once it is in a log.
//
// It is stored in parts, each its time, its status as JSON or nothing, and some batches.
type Entry struct {
	Epoch uint64
	// Time is that of the server's clock when the epoch was reached.
	Time    int64
	Batches []*changelog.Batch
	// Status is nil for a stored table.
	Status *table.Status
	// offset is the size of the log in memory up to and including the entry.
	offset int64
}

// size returns about how much memory the entry takes.
func (c *Entry) size() int64 {
	size := 100
	for _, b := range c.Batches {
		size += b.Size() + 100*len(b.Cols)
	}
	return int64(size)
}

// maxTail is how much of a log stays in memory for readers that could have it from disk.
const maxTail = 64 << 20

// Log is the part of a relation's log that is in memory.
type Log struct {
	// Entries up to Dropped are only on disk, and those after Written are not there yet. Last is the newest.
	Dropped, Written, Last uint64
	// Trimmed is the epoch up to which the log is gone from the disk.
	Trimmed uint64

	tail []*Entry
	size int64
}

// Append adds an entry, which is later than all others.
func (l *Log) Append(change *Entry) {
	l.size += change.size()
	change.offset = l.size
	l.tail, l.Last = append(l.tail, change), change.Epoch
}

// After lends the entries in memory that follow an epoch.
func (l *Log) After(epoch uint64) []*Entry {
	i, _ := slices.BinarySearchFunc(l.tail, epoch+1, func(e *Entry, epoch uint64) int { return cmp.Compare(e.Epoch, epoch) })
	return l.tail[i:]
}

// Between returns the entries in memory after one epoch and up to another.
func (l *Log) Between(after, upTo uint64) []*Entry {
	tail := l.After(after)
	return slices.Clone(tail[:len(tail)-len(l.After(max(after, upTo)))])
}

// BytesAfter returns about how much memory the entries after an epoch take.
func (l *Log) BytesAfter(epoch uint64) int64 {
	unread := l.After(epoch)
	if len(unread) == 0 {
		return 0
	}
	return l.size - unread[0].offset + unread[0].size()
}

// Outruns reports whether more than some bytes wait for a reader at an epoch, not counting its next entry.
func (l *Log) Outruns(epoch uint64, bytes int64) bool {
	if l.size <= bytes {
		return false
	}
	unread := l.After(epoch)
	return len(unread) > 0 && l.size-unread[0].offset > bytes
}

// Rewind forgets the entries after an epoch.
func (l *Log) Rewind(end uint64) {
	l.tail = l.tail[:len(l.tail)-len(l.After(end))]
	l.Last, l.Dropped = min(l.Last, end), min(l.Dropped, end)
}

// Needs has the epochs after which entries are needed.
type Needs struct {
	// Live is for any reader as it runs, Subscribed for those that read only from memory, and
	// Durable for jobs if they went back to their checkpoints.
	Live, Subscribed, Durable uint64
}

// Trim takes out of memory what need not be there.
func (l *Log) Trim(needs Needs) {
	for len(l.tail) > 0 {
		first := l.tail[0]
		excess := l.size-first.offset > maxTail && first.Epoch <= needs.Subscribed
		if first.Epoch > max(l.Written, needs.Durable) || first.Epoch > needs.Live && !excess {
			break
		}
		l.tail[0], l.tail, l.Dropped = nil, l.tail[1:], first.Epoch
	}
}
