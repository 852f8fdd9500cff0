package catalog

import (
	"cmp"
	"slices"

	"streamsql/changelog"
)

// Sequence is the definition of a counter.
type Sequence struct {
	// Bits is the width of its integer type.
	Bits                              int
	Increment, Min, Max, Start, Cache int64
	Cycle                             bool `json:",omitempty"`
	// Each RESTART makes a new counter, which begins at First, so that ROLLBACK can go back to the old one.
	Counter ID
	First   int64
	// Table, unless it is 0, has the Column with which the sequence is dropped. Identity says that the column requires it.
	Table    ID   `json:",omitempty"`
	Column   int  `json:",omitempty"`
	Identity bool `json:",omitempty"`
}

// Type returns that of the values.
func (s *Sequence) Type() changelog.Type {
	switch s.Bits {
	case 16:
		return changelog.Int2.Type()
	case 32:
		return changelog.Int4.Type()
	}
	return changelog.Int8.Type()
}

// SequencesOf returns the sequences that belong to the columns of a table.
func (c *Catalog) SequencesOf(table ID) (owned []*Relation) {
	for _, r := range c.Relations {
		if r.Sequence != nil && r.Sequence.Table == table {
			owned = append(owned, r)
		}
	}
	slices.SortFunc(owned, func(a, b *Relation) int { return cmp.Compare(a.ID, b.ID) })
	return owned
}

// SequenceOf returns the sequence that belongs to a column, or nil.
func (c *Catalog) SequenceOf(table ID, column int) *Relation {
	var found *Relation
	for _, r := range c.SequencesOf(table) {
		if r.Sequence.Column == column && (found == nil || r.Sequence.Identity) {
			found = r
		}
	}
	return found
}
