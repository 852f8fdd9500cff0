package json

import (
	"streamsql/internal/sqlerr"
)

// envelope is a way to wrap a change in a JSON object.
type envelope struct {
	// reader returns the step that reads one record.
	reader func(d *decoder) func(p int) int
	// insert and remove are the text before and after the row.
	insert, remove [2]string
	// update is the text before the old row, between the rows, and after the new one.
	update [3]string
}

// members is an envelope's object, and where its members' values are in the latest record.
type members struct {
	object
	d  *decoder
	at []int
}

// absent is the position of a member that is missing or null.
const absent = 0

func newMembers(d *decoder, names ...string) *members {
	m := &members{d: d, at: make([]int, len(names))}
	for i, name := range names {
		m.fields = append(m.fields, &field{name: name, maxInt: -1, hook: func(p int) int {
			if !d.isNull(p) {
				m.at[i] = p
			}
			return d.skipValue(p, 0)
		}})
	}
	m.init(m.fields)
	return m
}

// read finds the members of the envelope at p.
func (m *members) read(p int) int {
	clear(m.at)
	p, _ = m.d.readMembers(&m.object, p, 0)
	return p
}

// text returns the contents of member i, or nothing if it is not a string.
func (m *members) text(i int) []byte {
	if p := m.at[i]; p != absent && m.d.src[p] == '"' {
		if from, to, end := m.d.readString(p); end != failed {
			return m.d.text[from:to]
		}
	}
	return nil
}

// missing fails for want of member i.
func (m *members) missing(i int) int {
	return m.d.fail(sqlerr.New(sqlerr.DataException, "the change has no %q", m.fields[i].name))
}

// unknown fails on member i, which says what kind of change the record is.
func (m *members) unknown(i int) int {
	if m.at[i] == absent {
		return m.missing(i)
	}
	return m.d.fail(sqlerr.New(sqlerr.DataException, "unknown %q of change: %q", m.fields[i].name, m.text(i)))
}

// readUpdate adds an update, given its new row and the old values of the columns that changed.
func (d *decoder) readUpdate(row, changed int) int {
	if d.readObject(d.row, row, d.out.Len()) == failed {
		return failed
	}
	if changed != absent {
		if end, _ := d.readMembers(d.row, changed, d.out.Len()); end == failed {
			return failed
		}
	}
	d.out.EndRow(-1, d.record)
	return d.readRow(row, 1)
}
