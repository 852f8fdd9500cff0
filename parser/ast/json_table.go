package ast

// JSONTable is JSON_TABLE in FROM.
type JSONTable struct {
	Pos
	Input Expr
	// Passing holds the variables of all the paths, each named by its Alias.
	Passing []SelectItem
	Rows    JSONRows
	// Fails is ERROR ON ERROR. Without it a path that does not fit the document yields no rows.
	Fails bool
	Alias Alias
}

// JSONRows is a path of a JSONTable, with the columns of each item that it finds.
type JSONRows struct {
	Path    *Literal
	Name    Ident
	Columns []JSONColumn
}

// JSONColumn is a NESTED path, a value, or else FOR ORDINALITY.
type JSONColumn struct {
	Name   Ident
	Nested *JSONRows
	// Value has neither Input nor Passing. It is named "json_value" unless its clauses rule that out.
	Value *JSONQuery
}

func (*JSONTable) tableExpr() {}
