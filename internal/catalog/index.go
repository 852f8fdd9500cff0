package catalog

import "slices"

// Index is a second order of a stored table or materialized view.
type Index struct {
	ID      ID
	Name    string
	Columns []int
	Unique  bool `json:",omitempty"`
	// Constraint marks the index of a UNIQUE constraint. Primary marks that of a primary
	// key which was added after the table's rows had been given their order.
	Constraint bool `json:",omitempty"`
	Primary    bool `json:",omitempty"`
	// Derived is set for one with expressions, a predicate or NULLS NOT DISTINCT. Columns, by which reads can
	// use it, are then the plain ones that it begins with or, if it is unique, none.
	Derived *Derived `json:",omitempty"`
	// Implicit marks one that only finds the rows of a foreign key. Users do not see it.
	Implicit bool   `json:",omitempty"`
	Comment  string `json:",omitempty"`
}

// Derived is the definition of an index that is more than a list of columns. Its expressions are over a stored row.
type Derived struct {
	Keys []Bound
	// Positions has the column of each key that is just one, and otherwise -1. Reads has all that the index names.
	Positions, Reads []int
	Where            *Bound `json:",omitempty"`
	NullsNotDistinct bool   `json:",omitempty"`
}

// Positions returns the column of each key, or -1 for an expression.
func (i Index) Positions() []int {
	if i.Derived != nil {
		return i.Derived.Positions
	}
	return i.Columns
}

// Reads reports whether the index needs a column.
func (i Index) Reads(position int) bool {
	return slices.Contains(i.Columns, position) || i.Derived != nil && slices.Contains(i.Derived.Reads, position)
}

// Begins reports whether the index's first columns are the given ones.
func (i Index) Begins(columns []int) bool {
	return len(i.Columns) >= len(columns) && slices.Equal(i.Columns[:len(columns)], columns)
}

// Orders returns a table's indexes, after its primary key as one with the ID 0.
func (r *Relation) Orders() []Index {
	if len(r.Key) == 0 {
		return r.Indexes
	}
	return append([]Index{{Name: r.KeyName, Columns: r.Key, Unique: true, Constraint: true, Primary: true}}, r.Indexes...)
}
