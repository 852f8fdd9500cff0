package connectors

import "streamsql/changelog"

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
