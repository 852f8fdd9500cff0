package changelog

// SortKey is one column of an ordering.
type SortKey struct {
	Column     int
	Descending bool `json:",omitempty"`
	NullsFirst bool `json:",omitempty"`
}
