package json

import "streamsql/internal/sqlerr"

// Canal and Maxwell both give a change's new row, and the old values of only those columns that changed.
var (
	canal = envelope{
		reader: newCanalReader,
		insert: [2]string{`{"data":[`, `],"type":"INSERT"}`},
		remove: [2]string{`{"data":[`, `],"type":"DELETE"}`},
		update: [3]string{`{"old":[`, `],"data":[`, `],"type":"UPDATE"}`},
	}
	maxwell = envelope{
		reader: newMaxwellReader,
		insert: [2]string{`{"data":`, `,"type":"insert"}`},
		remove: [2]string{`{"data":`, `,"type":"delete"}`},
		update: [3]string{`{"old":`, `,"data":`, `,"type":"update"}`},
	}
)

// The members of the envelopes.
const (
	memberType = iota
	memberData
	memberOld
	memberIsDDL
	memberDatabase
	memberTable
)

func newMaxwellReader(d *decoder) func(int) int {
	m := newMembers(d, "type", "data", "old")
	return func(p int) int {
		end := m.read(p)
		if end == failed {
			return failed
		}
		switch kind, data := m.text(memberType), m.at[memberData]; string(kind) {
		case "bootstrap-start", "bootstrap-complete", "table-create", "table-alter", "table-drop",
			"database-create", "database-alter", "database-drop":
		case "insert", "bootstrap-insert", "update", "delete":
			if data == absent {
				return m.missing(memberData)
			}
			if d.readChange(kind[0], data, m.at[memberOld]) == failed {
				return failed
			}
		default:
			return m.unknown(memberType)
		}
		return end
	}
}

// readChange adds the rows of an update or delete, told by its initial, or else of an insert.
func (d *decoder) readChange(initial byte, data, old int) int {
	switch initial {
	case 'u', 'U':
		return d.readUpdate(data, old)
	case 'd', 'D':
		return d.readRow(data, -1)
	}
	return d.readRow(data, 1)
}

func newCanalReader(d *decoder) func(int) int {
	m := newMembers(d, "type", "data", "old", "isDdl", "database", "table")
	databases, tables := databaseInclude.Get(d.codec.schema.Options), tableInclude.Get(d.codec.schema.Options)
	var olds []int
	return func(p int) int {
		end := m.read(p)
		if end == failed || databases != nil && !databases.Match(m.text(memberDatabase)) || tables != nil && !tables.Match(m.text(memberTable)) {
			return end
		}
		kind, data, old := m.text(memberType), m.at[memberData], m.at[memberOld]
		switch isChange := string(kind) == "INSERT" || string(kind) == "UPDATE" || string(kind) == "DELETE"; {
		case string(kind) == "TRUNCATE":
			return d.fail(sqlerr.Unsupported("a truncate event"))
		case !isChange && (string(kind) == "CREATE" || d.src[m.at[memberIsDDL]] == 't' && m.at[memberIsDDL] != absent):
			return end
		case !isChange:
			return m.unknown(memberType)
		case data == absent:
			return m.missing(memberData)
		case d.src[data] != '[':
			return d.mismatch(data, `an array as "data"`)
		case old != absent && d.src[old] != '[':
			return d.mismatch(old, `an array as "old"`)
		}
		if olds = olds[:0]; old != absent {
			d.eachElement(old, func(p int) int {
				if olds = append(olds, p); d.isNull(p) {
					olds[len(olds)-1] = absent
				}
				return d.skipValue(p, 0)
			})
		}
		row := 0
		if d.eachElement(data, func(p int) int {
			if row++; row > len(olds) {
				return d.readChange(kind[0], p, absent)
			}
			return d.readChange(kind[0], p, olds[row-1])
		}) == failed {
			return failed
		}
		return end
	}
}
