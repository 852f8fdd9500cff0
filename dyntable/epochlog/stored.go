package epochlog

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"streamsql/changelog"
	"streamsql/dyntable/storage"
	"streamsql/internal/catalog"
	"streamsql/internal/guard"
)

// logPart is about the size of one stored value, and logRead that of one read from disk.
const (
	logPart = 1 << 20
	logRead = 16 << 20
)

// Open finds the end of a relation's stored log.
func Open(db *storage.DB, id catalog.ID) (Log, error) {
	prefix := storage.Of(id, storage.Log)
	key, err := db.Last(prefix, prefix.End())
	if key == nil {
		return Log{}, err
	}
	last := binary.BigEndian.Uint64(key[len(prefix):])
	return Log{Dropped: last, Written: last, Last: last}, err
}

var errEnough = errors.New("enough")

// Read returns the first entries on disk after one epoch and up to another.
func Read(db *storage.DB, id catalog.ID, types []changelog.Type, after, upTo uint64) (entries []*Entry, err error) {
	prefix, size := storage.Of(id, storage.Log), 0
	err = db.Scan(prefix.Uint64(after+1), prefix.Uint64(upTo).End(), func(key, value []byte) error {
		if epoch := binary.BigEndian.Uint64(key[len(prefix):]); len(entries) == 0 || entries[len(entries)-1].Epoch != epoch {
			if size > logRead {
				return errEnough
			}
			entries = append(entries, &Entry{Epoch: epoch})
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

func (c *Entry) readPart(types []changelog.Type, part []byte) error {
	c.Time, part = changelog.ReadWord(part)
	status, part := changelog.ReadSpan(part)
	for len(part) > 0 {
		var b *changelog.Batch
		b, part = changelog.ReadBatch(types, part)
		c.Batches = append(c.Batches, b)
	}
	if len(status) == 0 {
		return nil
	}
	return json.Unmarshal(status, &c.Status)
}

// Write adds the entry to the stored log of a relation.
func (c *Entry) Write(to *storage.Part, id catalog.ID) (err error) {
	var status, part []byte
	if c.Status != nil {
		if status, err = json.Marshal(c.Status); err != nil {
			return err
		}
	}
	key, batches := storage.Of(id, storage.Log).Uint64(c.Epoch), c.Batches
	for n := uint32(0); n == 0 || len(batches) > 0; n++ {
		part, status = changelog.AppendSpan(changelog.AppendWord(part[:0], c.Time), status), nil
		for ; len(batches) > 0 && len(part) < logPart; batches = batches[1:] {
			part = changelog.AppendBatch(part, batches[0])
		}
		if err := to.Set(key.Uint32(n), part); err != nil {
			return err
		}
	}
	return nil
}
