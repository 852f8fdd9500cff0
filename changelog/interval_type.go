package changelog

import (
	"fmt"

	"streamsql/changelog/datetime"
)

// WithFields returns an interval type as INTERVAL first TO last. For a single field both are the same.
func (t Type) WithFields(first, last datetime.Unit) Type {
	if !t.Modified {
		t.Modified, t.Precision = true, datetime.MaxPrecision
	}
	t.Scale = int32(first)<<8 | int32(last)
	return t
}

// IntervalFields undoes [Type.WithFields]. Both are NoUnit if the type names none.
func (t Type) IntervalFields() (first, last datetime.Unit) {
	return datetime.Unit(t.Scale >> 8), datetime.Unit(t.Scale)
}

func (t Type) qualifiedName() string {
	first, last := t.IntervalFields()
	name := "interval " + first.String()
	if last != first {
		name += " to " + last.String()
	}
	if t.Precision != datetime.MaxPrecision {
		name += fmt.Sprintf("(%d)", t.Precision)
	}
	return name
}
