package bind

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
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
	// Parents are the foreign keys that new rows must satisfy.
	Parents []catalog.Link
	// RemovesKeys says that it may take a unique key out of the table. Referrers are then the foreign keys that refer to the table.
	RemovesKeys bool
	Referrers   []Referrer
}

// Referrer is a foreign key as the table that it refers to sees it.
type Referrer struct {
	catalog.Link
	// Write is that of the referring table, if an action changes it.
	Write *Write
	// Deleted and Updated are what a referring row becomes, unless it stays or is deleted.
	// They are over that row and then, for Updated, the new key.
	Deleted, Updated []*expr.Expr
}

// Projection computes a row from each of some rows that the statement has in hand.
type Projection struct {
	// Exprs is nil if they have subqueries. Query then reads the rows from the supplied
	// relation Input, each with its number in a last column, and yields the results in order.
	Exprs []*expr.Expr
	Query *logical.Query
	Input catalog.ID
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
	// Numbered is nil unless a column that is left out has a default from a sequence. Rows then has
	// NULL there, and Numbered makes the whole row of that, so that the numbers follow the rows' order.
	Numbered []*expr.Expr
	// Conflict is nil without ON CONFLICT.
	Conflict *Conflict
	// Returning is over a row as it was written and, if there are two Versions, the one that it replaced or NULLs.
	Returning *Projection
}

// Versions is 2 if the insert may update rows, and otherwise 1.
func (i *Insert) Versions() int {
	if i.Conflict != nil && i.Conflict.Update != nil {
		return 2
	}
	return 1
}

// Feed returns the query of a job that makes the insert. It has only the columns
// that are not computed, dropped or metadata. A row that violates a check cannot be computed.
func (i *Insert) Feed() (*logical.Query, error) {
	feed := *i.Rows
	feed.Columns = nil
	for _, check := range i.Checks {
		if check.EventTime {
			continue
		}
		holds := logical.Substitute(check.Expr, func(c *expr.Expr) *expr.Expr { return i.Rows.Columns[c.Index].Expr() })
		violation, err := expr.Call(CheckViolation, holds, expr.Text(i.Table.Name), expr.Text(check.Name))
		if err == nil {
			holds, err = expr.Case(expr.Not(holds), violation, expr.Bool(true))
		}
		if err != nil {
			return nil, err
		}
		feed.Root = logical.NewFilter(feed.Root, holds)
	}
	for position, c := range i.Table.Columns {
		if c.Writable() {
			feed.Columns = append(feed.Columns, i.Rows.Columns[position])
		}
	}
	return &feed, nil
}

// CheckViolation names the function that fails for a constraint, given its value, its table's name and its own.
const CheckViolation = "pg_check_violation"

// Conflict is ON CONFLICT.
type Conflict struct {
	// Arbiters are the unique indexes whose conflicts it handles; 0 is the primary key.
	Arbiters []catalog.ID
	// Update is nil for DO NOTHING. Otherwise it is the new row, for a pair that meets
	// Where, which may be nil. Both are over the existing row and then the proposed one.
	Update, Where *Projection
	// InOrder lets a row conflict with one that the statement wrote before it.
	// Replace removes every row that a proposed one conflicts with, and has no Update.
	InOrder, Replace bool
}

// Change is a bound UPDATE, DELETE or MERGE.
type Change struct {
	Write
	// Command is one of those three words.
	Command string
	// Rows yields, for each row to change, that row, then but for a DELETE the new row, then
	// the values of RETURNING, and then for a MERGE the action: INSERT, UPDATE or DELETE.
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

// ErrCheck is the error for a row that violates a CHECK constraint.
func ErrCheck(table, constraint string) *sqlerr.Error {
	return sqlerr.New(sqlerr.CheckViolation, "new row for relation %q violates check constraint %q", table, constraint)
}
