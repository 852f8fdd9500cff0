package dyntable

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/storage"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

const (
	// maxTail is how much of a log stays in memory for jobs that could read it from disk.
	maxTail = 64 << 20
	// maxUnread is how far a subscription may fall behind, not counting the change that it is at.
	maxUnread = 256 << 20
	// logPart is about the size of one stored value, and logRead that of one read from disk.
	logPart = 1 << 20
	logRead = 16 << 20
)

// entry is a relation's changes at one epoch. It is not changed once it is in a log.
//
// It is stored in parts, each its time, its status as JSON or nothing, and some batches.
type entry struct {
	moment
	batches []*changelog.Batch
	// status is nil for a stored table.
	status *table.Status
	// offset is the size of the log in memory up to and including the entry.
	offset int64
}

// size returns about how much memory the entry takes.
func (c *entry) size() int64 {
	size := 100
	for _, b := range c.batches {
		size += b.Size() + 100*len(b.Cols)
	}
	return int64(size)
}

// changeLog is the part of a relation's log that is in memory.
type changeLog struct {
	tail []*entry
	// Entries up to dropped are only on disk, and those after written are not there yet.
	dropped, written, last uint64
	// trimmed is the epoch up to which the log is gone from the disk.
	trimmed uint64
	size    int64
}

func (l *changeLog) after(epoch uint64) []*entry {
	i, _ := slices.BinarySearchFunc(l.tail, epoch+1, func(e *entry, epoch uint64) int { return cmp.Compare(e.epoch, epoch) })
	return l.tail[i:]
}

// publish adds an entry to the relation's log, and wakes its readers. The caller holds e.mu.
func (r *relation) publish(change *entry) {
	l := &r.log
	l.size += change.size()
	change.offset = l.size
	l.tail, l.last = append(l.tail, change), change.epoch
	for _, j := range r.readers {
		if j.subscription != nil && j.failure == nil && l.size > maxUnread {
			if unread := l.after(j.read()); len(unread) > 0 && l.size-unread[0].offset > maxUnread {
				j.abandon(errBacklog)
			}
		}
		j.rouse()
	}
	r.trimTail()
}

var errBacklog = sqlerr.New(sqlerr.ProgramLimitExceeded, "the subscription has fallen more than %d MB behind", maxUnread>>20).
	WithHint("Read its changes faster, or write them to a sink.")

// needs returns the epochs after which entries are needed: by any reader as it runs, by
// subscriptions, which read only from memory, and by jobs if they went back to their checkpoints.
func (r *relation) needs() (live, subscribed, durable uint64) {
	live, subscribed, durable = r.log.last, r.log.last, r.log.last
	for _, j := range r.readers {
		switch {
		case !j.followsLogs():
		case j.subscription == nil:
			live, durable = min(live, j.read()), min(durable, max(j.saved, j.start))
		case j.failure == nil:
			live, subscribed = min(live, j.read()), min(subscribed, j.read())
		}
	}
	return live, subscribed, durable
}

// trimTail takes out of memory what need not be there. The caller holds e.mu.
func (r *relation) trimTail() {
	l := &r.log
	live, subscribed, durable := r.needs()
	for len(l.tail) > 0 {
		first := l.tail[0]
		excess := l.size-first.offset > maxTail && first.epoch <= subscribed
		if first.epoch > max(l.written, durable) || first.epoch > live && !excess {
			break
		}
		l.tail[0], l.tail, l.dropped = nil, l.tail[1:], first.epoch
	}
}

// entries returns the first entries after one epoch and up to another.
func (e *Engine) entries(r *relation, after, upTo uint64) ([]*entry, error) {
	e.mu.Lock()
	tail, dropped, t := r.log.after(after), r.log.dropped, r.table
	tail = slices.Clone(tail[:len(tail)-len(r.log.after(max(after, upTo)))])
	e.mu.Unlock()
	if after >= dropped {
		return tail, nil
	}
	stored, err := e.readLog(r.id, t.Layout().Types, after, min(upTo, dropped))
	if len(stored) == 0 && err == nil {
		return tail, nil
	}
	return stored, err
}

var errEnough = errors.New("enough")

// readLog returns the first entries on disk after one epoch and up to another.
func (e *Engine) readLog(id catalog.ID, types []changelog.Type, after, upTo uint64) (entries []*entry, err error) {
	prefix, size := storage.Of(id, storage.Log), 0
	err = e.db.Scan(prefix.Uint64(after+1), prefix.Uint64(upTo).End(), func(key, value []byte) error {
		if epoch := binary.BigEndian.Uint64(key[len(prefix):]); len(entries) == 0 || entries[len(entries)-1].epoch != epoch {
			if size > logRead {
				return errEnough
			}
			entries = append(entries, &entry{moment: moment{epoch: epoch}})
		}
		size += len(value) + 100*len(types)
		if err := guard.Run(func() error { return entries[len(entries)-1].readPart(types, value) }); err != nil {
			return storage.Damaged(err)
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return entries, err
}

func (c *entry) readPart(types []changelog.Type, part []byte) error {
	c.time, part = changelog.ReadWord(part)
	status, part := changelog.ReadSpan(part)
	for len(part) > 0 {
		var b *changelog.Batch
		b, part = changelog.ReadBatch(types, part)
		c.batches = append(c.batches, b)
	}
	if len(status) == 0 {
		return nil
	}
	return json.Unmarshal(status, &c.status)
}

// write adds the entry to the stored log of a relation.
func (c *entry) write(to *storage.Part, id catalog.ID) (err error) {
	var status, part []byte
	if c.status != nil {
		if status, err = json.Marshal(c.status); err != nil {
			return err
		}
	}
	key, batches := storage.Of(id, storage.Log).Uint64(c.epoch), c.batches
	for n := uint32(0); n == 0 || len(batches) > 0; n++ {
		part, status = changelog.AppendSpan(changelog.AppendWord(part[:0], c.time), status), nil
		for ; len(batches) > 0 && len(part) < logPart; batches = batches[1:] {
			part = changelog.AppendBatch(part, batches[0])
		}
		if err := to.Set(key.Uint32(n), part); err != nil {
			return err
		}
	}
	return nil
}
