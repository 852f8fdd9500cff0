package redis

import (
	"strconv"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// A transaction ends at either size, since the server does nothing else while it runs.
const (
	transactionCommands = 1000
	transactionBytes    = 1 << 20
)

type writer struct {
	*table
	speller
	encoder format.Encoder
	// names has the name of each column as an argument, and ttl the milliseconds as text.
	names [][]byte
	ttl   string

	// commands are those of all changes since the last checkpoint, and latest has each key's last change, by the key's hash.
	commands []byte
	changes  []change
	latest   map[xxh3.Uint128]int

	keys, values []*changelog.Vector
	value        []byte
}

// change is n commands, which end at a place. N is 0 once the key has changed again.
type change struct{ n, end int }

func (s *sink) Writer(int, uint64) (connectors.Writer, error) {
	w := &writer{table: s.table, speller: s.newSpeller(), latest: map[xxh3.Uint128]int{}}
	if s.codec != nil {
		w.encoder = s.codec.NewEncoder()
	}
	if ttl.IsSet(s.Options) {
		w.ttl = strconv.FormatInt(ttl.Get(s.Options).Milliseconds(), 10)
	}
	for _, i := range s.held {
		w.names = append(w.names, appendBulk(nil, s.Columns[i].Label()))
	}
	return w, nil
}

func (w *writer) Write(b *changelog.Batch, ops []changelog.Op) (err error) {
	w.keys, w.values = b.Pick(w.keys, w.PrimaryKey), b.Pick(w.values, w.held)
	for i := range b.Len() {
		for n, v := range w.keys {
			if v.IsNull(i) {
				return sqlerr.New(sqlerr.NotNullViolation, "column %q of the key of table %q is NULL", w.Columns[w.PrimaryKey[n]].Name, w.Name)
			}
		}
		key, n := w.keyOf(w.keys, w.PrimaryKey, i), 1
		switch {
		case ops != nil && !ops[i].Adds():
			w.commands = appendKeyed(w.commands, "DEL", key, 0)
		case w.encoder == nil:
			n = w.setHash(key, i)
		default:
			if n, err = w.setString(key, i); err != nil {
				return err
			}
		}
		hash := xxh3.Hash128(key)
		if earlier, ok := w.latest[hash]; ok {
			w.changes[earlier].n = 0
		}
		w.latest[hash], w.changes = len(w.changes), append(w.changes, change{n, len(w.commands)})
	}
	return nil
}

// setHash returns the number of its commands. It deletes the key first, so that the result does not depend on a change that is left out.
func (w *writer) setHash(key []byte, i int) int {
	w.commands = appendKeyed(w.commands, "DEL", key, 0)
	fields := 0
	for _, v := range w.values {
		if !v.IsNull(i) {
			fields++
		}
	}
	if fields == 0 {
		return 1
	}
	w.commands = appendKeyed(w.commands, "HSET", key, 2*fields)
	for n, v := range w.values {
		if !v.IsNull(i) {
			w.value = w.formats[w.held[n]](w.value[:0], v, i)
			w.commands = appendBulk(append(w.commands, w.names[n]...), w.value)
		}
	}
	return 2 + w.expire(key)
}

func (w *writer) setString(key []byte, i int) (_ int, err error) {
	if w.value, err = w.encoder.Encode(w.value[:0], format.Run{Cols: w.values, From: i, To: i + 1}); err != nil {
		return 0, err
	}
	w.commands = appendBulk(appendKeyed(w.commands, "SET", key, 1), w.value)
	return 1 + w.expire(key), nil
}

func (w *writer) expire(key []byte) int {
	if w.ttl == "" {
		return 0
	}
	w.commands = appendBulk(appendKeyed(w.commands, "PEXPIRE", key, 1), w.ttl)
	return 1
}

func (w *writer) Full() bool { return len(w.commands) >= connectors.FullBytes }

func (w *writer) Prepare(uint64, bool) (prepared connectors.Prepared, _ error) {
	var transaction []byte
	n, start := 0, 0
	for i, c := range w.changes {
		if c.n > 0 {
			transaction, n = append(transaction, w.commands[start:c.end]...), n+c.n
		}
		if start = c.end; n >= transactionCommands || len(transaction) >= transactionBytes || i == len(w.changes)-1 {
			prepared.Receipt = changelog.AppendSpan(changelog.AppendWord(prepared.Receipt, int64(n)), transaction)
			transaction, n = transaction[:0], 0
		}
	}
	w.commands, w.changes = nil, w.changes[:0]
	clear(w.latest)
	return prepared, nil
}

func (w *writer) Close() error { return nil }
