package connectors

import "streamsql/changelog"

// Filter is a test of one column, which every row that a query wants passes. The engine
// tests the rows again, so a source leaves out any filter that its system would read otherwise.
type Filter struct {
	// Column is a position in Table.Columns.
	Column int
	Test   Test
	// Values has one value or more for [In], none for [IsNull] and [IsNotNull], and otherwise
	// one. They are not NULL, and their kind is as for the keys of a [Finder].
	Values *changelog.Vector
}

// Test is the operator of a [Filter], spelled as in SQL. The spellings are stored.
type Test string

// The tests. Text is compared by its bytes.
const (
	In        Test = "IN"
	NotEqual  Test = "<>"
	Less      Test = "<"
	AtMost    Test = "<="
	Greater   Test = ">"
	AtLeast   Test = ">="
	IsNull    Test = "IS NULL"
	IsNotNull Test = "IS NOT NULL"
)

// Excludes reports whether no value passes that lies from the first value of least to the first of most.
// They are of the column's type, and not NULL.
func (f Filter) Excludes(least, most *changelog.Vector) bool {
	if f.Test == IsNull || f.Test == IsNotNull {
		return f.Test == IsNull
	}
	for i := range f.Values.Len() {
		low, high := changelog.Compare(least, 0, f.Values, i), changelog.Compare(most, 0, f.Values, i)
		if f.Test == In && low <= 0 && high >= 0 || f.Test == NotEqual && (low != 0 || high != 0) ||
			f.Test == Less && low < 0 || f.Test == AtMost && low <= 0 || f.Test == Greater && high > 0 || f.Test == AtLeast && high >= 0 {
			return false
		}
	}
	return true
}
