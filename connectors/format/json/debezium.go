package json

import (
	"slices"

	"streamsql/internal/sqlerr"
)

var debezium = envelope{
	reader: newDebeziumReader,
	insert: [2]string{`{"before":null,"after":`, `,"op":"c"}`},
	remove: [2]string{`{"before":`, `,"after":null,"op":"d"}`},
	update: [3]string{`{"before":`, `,"after":`, `,"op":"u"}`},
}

// The members of Debezium's envelope.
const (
	debeziumBefore = iota
	debeziumAfter
	debeziumOp
	debeziumPayload
)

// debeziumReader decodes the rows as it meets them, before it knows the operation,
// and goes back only if that calls for other rows or another order.
type debeziumReader struct {
	*members
	// images are the members that have been decoded into rows.
	images    []int
	inPayload bool
	tombstone bool
}

func newDebeziumReader(d *decoder) func(int) int {
	r := &debeziumReader{members: newMembers(d, "before", "after", "op", "payload")}
	r.fields[debeziumBefore].hook = func(p int) int { return r.readImage(debeziumBefore, p) }
	r.fields[debeziumAfter].hook = func(p int) int { return r.readImage(debeziumAfter, p) }
	r.fields[debeziumPayload].hook = r.readPayload
	return r.readChange
}

func (r *debeziumReader) readImage(member, p int) int {
	if r.d.isNull(p) {
		return p + len("null")
	}
	r.at[member], r.images = p, append(r.images, member)
	if member == debeziumBefore {
		return r.d.readRow(p, -1)
	}
	return r.d.readRow(p, 1)
}

func (r *debeziumReader) readPayload(p int) int {
	if r.tombstone = r.d.isNull(p); r.tombstone || r.inPayload || r.d.src[p] != '{' {
		return r.d.skipValue(p, 0)
	}
	r.inPayload = true
	p, _ = r.d.readMembers(&r.object, p, 0)
	r.inPayload = false
	return p
}

func (r *debeziumReader) readChange(p int) int {
	d, first := r.d, r.d.out.Len()
	if d.isNull(p) {
		return p + len("null")
	}
	r.images, r.tombstone = r.images[:0], false
	end := r.read(p)
	if end == failed {
		return failed
	}
	var wanted []int
	switch op := r.text(debeziumOp); {
	case string(op) == "c" || string(op) == "r":
		wanted = []int{debeziumAfter}
	case string(op) == "d":
		wanted = []int{debeziumBefore}
	case string(op) == "u" && r.at[debeziumBefore] == absent && d.codec.schema.Keyed:
		wanted = []int{debeziumAfter}
	case string(op) == "u":
		wanted = []int{debeziumBefore, debeziumAfter}
	case string(op) == "t":
		return d.fail(sqlerr.Unsupported("a truncate event"))
	case string(op) != "m" && (op != nil || !r.tombstone):
		return r.unknown(debeziumOp)
	}
	if slices.Equal(r.images, wanted) {
		return end
	}
	d.out.Truncate(first)
	for _, member := range wanted {
		if r.at[member] == absent {
			if r.missing(member); len(wanted) == 2 && member == debeziumBefore {
				d.fault.Err = d.fault.Err.WithHint("Declare the table's PRIMARY KEY, or set REPLICA IDENTITY FULL on the table that is captured.")
			}
			return failed
		}
		if r.readImage(member, r.at[member]) == failed {
			return failed
		}
	}
	return end
}
