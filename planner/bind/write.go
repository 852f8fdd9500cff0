package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/planner/logical"
)

// Write is what the statements that change a table have in common.
//
// A row of the table has a column for each position of Table.Columns, in which
// those that are computed or dropped are NULL. Expressions over such a row name
// columns by position, and are ready for [expr.Compile].
type Write struct {
	Summary
	Table *catalog.Relation
	// Checks are over a new row. One is violated if it is false, and not if it is NULL.
	Checks []Check
	// Returns describes the rows of RETURNING. It is empty without that clause.
	Returns []changelog.Column
}

// Check is a CHECK constraint or, with EventTime, the rule that the computed column of that name is not NULL.
type Check struct {
	Name      string
	Expr      *expr.Expr
	EventTime bool
}

// Insert is a bound INSERT.
type Insert struct {
	Write
	// Rows yields the new rows, with defaults and casts applied.
	Rows *logical.Query
	// Conflict is nil without ON CONFLICT.
	Conflict *Conflict
	// Returning is over a row as it was written.
	Returning []*expr.Expr
}

// Feed returns the query of a job that makes the insert. It has only the columns
// that are not computed, dropped or metadata.
func (i *Insert) Feed() *logical.Query {
	feed := *i.Rows
	feed.Columns = nil
	for position, c := range i.Table.Columns {
		if c.Writable() {
			feed.Columns = append(feed.Columns, i.Rows.Columns[position])
		}
	}
	return &feed
}

// Conflict is ON CONFLICT.
type Conflict struct {
	// Arbiters are the unique indexes whose conflicts it handles; 0 is the primary key.
	Arbiters []catalog.ID
	// Update is nil for DO NOTHING. Otherwise it is the new row, for a pair that meets
	// Where, which may be nil. Both are over the existing row and then the proposed one.
	Update []*expr.Expr
	Where  *expr.Expr
	// InOrder lets a row conflict with one that the statement wrote before it.
	// Replace removes every row that a proposed one conflicts with, and has no Update.
	InOrder, Replace bool
}

// Change is a bound UPDATE or DELETE.
type Change struct {
	Write
	// Rows yields, for each row to change, that row, then for an UPDATE the new row,
	// and then the values of RETURNING.
	Rows *logical.Query
}

// Load is a bound COPY FROM.
type Load struct {
	Write
	// Fields are the columns of the input, with the types of the table's.
	Fields []changelog.Column
	// Row makes a row of the table from Fields.
	Row []*expr.Expr
	// Where is over that row, and may be nil.
	Where *expr.Expr
	// Changes is set if rows replace and remove those of their primary keys.
	Changes *Conflict
}
