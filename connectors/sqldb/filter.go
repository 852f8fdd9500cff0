package sqldb

import (
	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors"
)

// literals spells the values of some vectors, for one goroutine.
type literals struct {
	dialect Dialect
	formats []pgtext.FormatFunc
	text    []byte
}

func newLiterals(d Dialect, types ...changelog.Type) *literals {
	l := &literals{dialect: d}
	for _, t := range types {
		l.formats = append(l.formats, d.Formatter(t))
	}
	return l
}

// value appends value i of v, which has the type number c.
func (l *literals) value(dst []byte, c int, v *changelog.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "NULL"...)
	}
	l.text = l.formats[c](l.text[:0], v, i)
	return l.dialect.AppendLiteral(dst, v.Type.Kind, l.text)
}

// tuple appends some columns of row i of b, in parentheses.
func (l *literals) tuple(dst []byte, b *changelog.Batch, columns []int, i int) []byte {
	dst = append(dst, '(')
	for n, c := range columns {
		if n > 0 {
			dst = append(dst, ',')
		}
		dst = l.value(dst, c, b.Cols[c], i)
	}
	return append(dst, ')')
}

// KeepsValues reports whether every value of one type that can be read as another is read unchanged.
func KeepsValues(from, to changelog.Type) bool {
	switch {
	case from.Kind.IsInteger():
		return to.Kind.IsInteger() || to.Kind == changelog.Numeric && to.Scale >= 0
	case from.Kind == changelog.Varchar && to.Kind == changelog.Text:
		return true
	case from.Kind == changelog.Text && to.Kind == changelog.Varchar:
		return !to.Modified
	case from.Kind != to.Kind || len(to.Fields) > 0:
		return false
	case to.Kind == changelog.Numeric:
		return !to.Modified || from.Modified && from.Scale <= to.Scale
	case to.Kind.IsTimestamp() && to.Precision == 6:
		return true
	}
	return !to.Modified || from.Modified && from.Precision <= to.Precision
}

// comparable reports whether the database finds a declared column's values equal when they are equal here.
func (r *Remote) comparable(c int) bool {
	return !r.column(c).Foreign && KeepsValues(r.column(c).Type, r.Declared.Columns[c].Type)
}

// condition returns a filter as a condition that passes at least the same rows, or nothing.
func (r *Remote) condition(f connectors.Filter) string {
	column, name := r.column(f.Column), r.Dialect.Quote(r.column(f.Column).Name)
	if f.Test == connectors.IsNull || f.Test == connectors.IsNotNull {
		// A row of NULLs is NULL in PostgreSQL, and is not here.
		if column.Lossy || column.Foreign {
			return ""
		}
		return name + " " + string(f.Test)
	}
	// Collations order text otherwise, and may find more of it equal.
	kind := column.Type.Kind
	ordered := kind.IsInteger() || kind.IsTimestamp() || kind == changelog.Numeric || kind == changelog.Date
	equal := kind == changelog.Text || kind == changelog.Varchar || kind == changelog.UUID || kind == changelog.Bool
	if !r.comparable(f.Column) || !ordered && (!equal || f.Test != connectors.In) {
		return ""
	}
	sql, l := []byte(name+" "+string(f.Test)+" ("), newLiterals(r.Dialect, f.Values.Type)
	for i := range f.Values.Len() {
		if !r.Dialect.Holds(column, f.Values, i) {
			return ""
		}
		sql = append(l.value(sql, 0, f.Values, i), ',')
	}
	return string(sql[:len(sql)-1]) + ")"
}
