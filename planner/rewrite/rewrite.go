// Package rewrite reduces a bound query to a few kinds of node, in a good order.
//
// The passes run once each:
//
//  1. inline copies or shares each common table expression;
//  2. expand replaces subqueries, LATERAL, DISTINCT, set operations, grouping sets
//     and LIMIT by joins, aggregates, unions and top-N;
//  3. simplify folds constants and removes columns that only rename another;
//  4. push moves filters down, orders joins and finds top-N in rank filters;
//  5. postpone moves the columns that may fail above what drops rows;
//  6. prune drops the columns that nobody reads.
//
// What is left has no Subqueries, With, Emit, Distinct or Sort, no right join, no
// set operation but UNION ALL, and no node that reads a column from outside it.
package rewrite

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

// Options are what rewriting depends on besides the query.
type Options struct {
	Continuous bool
	// Env has the zone, and the parameters that a LIMIT or OFFSET may read.
	Env *expr.Env
	// Relations has every relation that the query scans.
	Relations map[catalog.ID]*catalog.Relation
	// Required lists the columns that a scan of a relation must keep whether or not
	// the query reads them. Versioned is for the right input of a temporal join.
	Required func(r *catalog.Relation, versioned bool) []int
	// Updating reports whether a continuous query may see a relation's rows retracted.
	Updating func(r *catalog.Relation) bool
	// Interrupted is asked where the work for a node grows with the query. An error ends the rewriting.
	Interrupted func() error
}

// Program is a rewritten query.
type Program struct {
	Root    *logical.Node
	Columns []logical.Column
	// Shared are the trees that Ref nodes read, by name. An ID is unique only within one tree.
	Shared map[logical.ID]*Shared
	// Needed holds, for each node, those of its columns that are read above it.
	Needed map[*logical.Node]logical.Set
	// OrderBy, Offset and Limit are for the result of a one-off query.
	OrderBy []changelog.SortKey
	Offset  int64
	Limit   *int64
	// UsedParams says that the program depends on the value of a parameter.
	UsedParams bool
}

// Shared is a tree that is computed once for several readers.
type Shared struct {
	Root *logical.Node
	// Columns are Root's column for each of a Ref's.
	Columns []logical.ID
}

type rewriter struct {
	Options
	*Program
	ids logical.IDs
	// columns holds the definition of every ID.
	columns []logical.Column
	// windowColumns are those that Window nodes define.
	windowColumns logical.Set
	// copied counts the nodes that copying has made.
	copied int
}

// refusal is the panic by which a pass gives up. Rewrite turns it into an error.
type refusal struct{ err error }

func refuse(err error) { panic(refusal{err}) }

// must returns a value that could be made, and otherwise gives up.
func must[T any](value T, err error) T {
	if err != nil {
		refuse(err)
	}
	return value
}

func (r *rewriter) poll() {
	if err := r.Interrupted(); err != nil {
		refuse(err)
	}
}

// Rewrite runs all passes on a copy of q.
func Rewrite(q *logical.Query, options Options) (p *Program, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			p, err = nil, cause.err
		default:
			panic(cause)
		}
	}()
	r := &rewriter{Options: options, ids: q.IDs, Program: &Program{
		Root: q.Root.Clone(), Columns: slices.Clone(q.Columns),
		Shared: map[logical.ID]*Shared{}, Needed: map[*logical.Node]logical.Set{},
	}}
	r.register(r.Root)
	r.Root = r.inlineAll(r.Root)
	if !r.Continuous {
		r.takeResultOrder()
	}
	for _, shared := range r.sharedInOrder() {
		shared.Root = r.expand(shared.Root)
	}
	r.Root = r.expand(r.Root)

	trees := r.sharedInOrder()
	for _, shared := range trees {
		aliases := map[logical.ID]logical.ID{}
		shared.Root = r.postpone(r.push(r.simplify(shared.Root, aliases), nil))
		for i := range shared.Columns {
			resolve(&shared.Columns[i], aliases)
		}
	}
	aliases := map[logical.ID]logical.ID{}
	r.Root = r.postpone(r.push(r.simplify(r.Root, aliases), nil))
	var result logical.Set
	for i := range r.Columns {
		result.Add(resolve(&r.Columns[i].ID, aliases))
	}
	for i := range r.OrderBy {
		result.Add(resolve(&r.OrderBy[i].Column, aliases))
	}
	r.postponeResult()
	r.pruneAll(result, trees)
	return r.Program, nil
}

// register records the columns that a tree defines.
func (r *rewriter) register(root *logical.Node) {
	r.columns = append(r.columns, make([]logical.Column, r.ids.Last+1-len(r.columns))...)
	root.Walk(func(n *logical.Node) {
		n.Visit(logical.Visitor{Define: func(c *logical.Column) {
			r.columns[c.ID] = *c
			if n.Window != nil {
				r.windowColumns.Add(c.ID)
			}
		}})
	})
}

func (r *rewriter) newColumn(name string, t changelog.Type) logical.Column {
	c := r.ids.Column(name, t)
	r.columns = append(r.columns, make([]logical.Column, c.ID-len(r.columns))...)
	r.columns = append(r.columns, c)
	return c
}

// twin returns a new column like that of id.
func (r *rewriter) twin(id logical.ID) logical.Column {
	return r.newColumn(r.columns[id].Name, r.columns[id].Type)
}

func (r *rewriter) read(id logical.ID) *expr.Expr { return r.columns[id].Expr() }

// bind returns input with a column that holds e, and that column.
func (r *rewriter) bind(input *logical.Node, name string, e *expr.Expr) (*logical.Node, logical.ID) {
	c := r.newColumn(name, e.Type)
	return logical.NewCompute(input, logical.Binding{Column: c, Expr: e}), c.ID
}

// maxCopied bounds the growth of a query whose parts are copied within copies.
const maxCopied = 50_000

// copy returns a tree under new IDs, and the new ID of each old one.
func (r *rewriter) copy(n *logical.Node) (*logical.Node, map[logical.ID]logical.ID) {
	n.Walk(func(*logical.Node) { r.copied++ })
	if r.copied > maxCopied {
		refuse(sqlerr.New(sqlerr.StatementTooComplex, "query is too complex to plan").
			WithDetail("Its subqueries and grouping sets expand to more than %d steps.", maxCopied).
			WithHint("Move a part of it into a materialized view."))
	}
	copied, names := n.Copy(&r.ids)
	r.register(copied)
	return copied, names
}

// above returns a node that does what n does, to other inputs.
func above(n *logical.Node, inputs ...*logical.Node) *logical.Node {
	moved := *n
	moved.Inputs = inputs
	return &moved
}

// filter applies conditions, in order, to input.
func filter(input *logical.Node, conditions ...*expr.Expr) *logical.Node {
	if condition := scalar.And(conditions...); condition != nil {
		return logical.NewFilter(input, condition)
	}
	return input
}

// partition splits a list by a test, keeping its order.
func partition[T any](list []T, test func(T) bool) (yes, no []T) {
	for _, item := range list {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

func renamed(ids []logical.ID, names map[logical.ID]logical.ID) []logical.ID {
	ids = slices.Clone(ids)
	for i := range ids {
		resolve(&ids[i], names)
	}
	return ids
}

// resolve replaces an ID by its entry in names, if it has one, and returns the result.
func resolve(id *logical.ID, names map[logical.ID]logical.ID) logical.ID {
	if to, ok := names[*id]; ok {
		*id = to
	}
	return *id
}

// Walk calls visit for every node of the program, those of the shared trees included.
func (p *Program) Walk(visit func(*logical.Node)) {
	p.Root.Walk(visit)
	for _, shared := range p.sharedInOrder() {
		shared.Root.Walk(visit)
	}
}
