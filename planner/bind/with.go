package bind

import (
	"slices"

	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// commonTable is an entry of WITH.
type commonTable struct {
	source *ast.CommonTable
	// name is that of its With, and while its recursive term is bound, that of its Recursion.
	name logical.ID
	relation
	state tableState
	// shared says that several steps of the statement may read it.
	shared bool
	// references are the places that name it, under its present name.
	references []place
	// own counts its columns before those of SEARCH and CYCLE, and previous has those as its recursive term reads them.
	own      int
	previous []logical.Column
}

type tableState uint8

const (
	unbound tableState = iota
	inDefinition
	inFirstTerm
	inRecursiveTerm
	defined
)

// with returns a scope that has the tables of a WITH, or s if that is nil.
func (s *scope) with(w *ast.With) *scope {
	if w == nil {
		return s
	}
	s = s.child()
	seen := map[string]bool{}
	for i := range w.Tables {
		t := &commonTable{source: &w.Tables[i], shared: w == s.writing}
		name := t.source.Name
		if t.source.Write != nil && w != s.writing {
			at(name).check(errNestedWrite)
		}
		if seen[name.Name] {
			at(name).fail(sqlerr.DuplicateAlias, "WITH query name %q specified more than once", name.Name)
		}
		if seen[name.Name] = true; !w.Recursive {
			s.bindEntry(t, false)
		}
		s.tables = append(s.tables, t)
	}
	for _, t := range slices.Clone(s.tables) {
		if t.state == unbound {
			s.bindRecursive(t)
		}
		if (t.source.Search != nil || t.source.Cycle != nil) && t.previous == nil {
			at(t.source.Name).fail(sqlerr.SyntaxError, "WITH query is not recursive")
		}
	}
	return s
}

// define gives the table its rows and columns, under a new name.
func (t *commonTable) define(b *binder, r relation) {
	names := t.source.Columns
	if len(names) > len(r.columns) {
		at(t.source.Name).fail(sqlerr.InvalidColumnReference, "WITH query %q has %d columns available but %d columns specified",
			t.source.Name.Name, len(r.columns), len(names))
	}
	r.columns = slices.Clone(r.columns)
	for i, name := range names {
		r.columns[i].Column = typed(Name(name), r.columns[i].Type)
	}
	t.relation, t.name, t.state, t.references = r, b.ids.New(), defined, nil
}

// commonTable returns an item that reads the common table of that name, or nil.
func (s *scope) commonTable(name ast.Name) *item {
	for ; s != nil; s = s.parent {
		i := slices.IndexFunc(s.tables, func(t *commonTable) bool { return t.source.Name.Name == name.Name })
		if i < 0 {
			continue
		}
		t, p := s.tables[i], at(name)
		if t.state == unbound {
			s.bindRecursive(t)
		}
		switch {
		case t.state != defined && s.defining != t:
			p.fail(sqlerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented")
		case t.state == inDefinition:
			at(t.source.Name).fail(sqlerr.InvalidRecursion,
				"recursive query %q does not have the form non-recursive-term UNION [ALL] recursive-term", name.Name)
		case t.state == inFirstTerm:
			t.misplaced(p, "within its non-recursive term")
		case t.state == inRecursiveTerm && len(t.references) > 0:
			t.misplaced(p, "more than once")
		}
		if t.root == nil {
			p.fail(sqlerr.FeatureNotSupported, "WITH query %q does not have a RETURNING clause", name.Name)
		}
		t.references = append(t.references, p)
		ref := &logical.Ref{Name: t.name}
		for _, c := range t.columns {
			ref.Columns = append(ref.Columns, s.newColumn(c.Column))
		}
		it := &item{name: name.Name, node: &logical.Node{Ref: ref}, columns: columnsOf(ref.Columns)}
		if t.state == inRecursiveTerm {
			t.previous = slices.Clone(ref.Columns[t.own:])
			for i := t.own; i < len(it.columns); i++ {
				it.columns[i].unlisted = true
			}
		}
		return it
	}
	return nil
}

func (t *commonTable) misplaced(p place, where string) {
	p.fail(sqlerr.InvalidRecursion, "recursive reference to query %q must not appear %s", t.source.Name.Name, where)
}

// bindRecursive binds an entry of s's WITH RECURSIVE, and moves it after those that it reads.
func (s *scope) bindRecursive(t *commonTable) {
	outer := s.defining
	s.defining = t
	s.bindEntry(t, true)
	s.defining = outer
	s.tables = append(slices.DeleteFunc(s.tables, func(other *commonTable) bool { return other == t }), t)
}

func (s *scope) bindEntry(t *commonTable, recursive bool) {
	q := t.source.Query
	if q == nil {
		s.defineByWrite(t)
		return
	}
	if union, ok := q.Body.(*ast.SetOperation); ok && recursive && union.Operator == ast.Union && q.Stream == nil && len(q.Locking) == 0 {
		inner := s.with(q.With)
		r := inner.recursiveUnion(t, union)
		if q.With != nil {
			r.root = inner.defineTables(r.root)
		}
		t.define(s.binder, r)
	} else {
		t.state = inDefinition
		t.define(s.binder, s.query(q, false))
	}
	if t.shared {
		s.computeOnce(t)
	}
}

func (s *scope) recursiveUnion(t *commonTable, union *ast.SetOperation) relation {
	q := t.source.Query
	t.state = inFirstTerm
	first := s.body(union.Left, false)
	if union.MySQL {
		first = s.mysqlFirstTerm(first)
	}
	t.define(s.binder, first)
	t.own = len(first.columns)
	start := s.traced(t, first, nil)
	t.define(s.binder, start)
	t.state = inRecursiveTerm
	step := s.body(union.Right, false)
	if len(t.references) == 0 {
		return s.ordered(s.setOperation(union, first, step), q)
	}
	if len(q.OrderBy) > 0 || q.Limit != nil || q.Offset != nil {
		at(q).fail(sqlerr.FeatureNotSupported, "ORDER BY, OFFSET or LIMIT in a recursive query is not implemented")
	}
	t.checkReference(step.root, "")
	if first.untyped = nil; union.MySQL {
		step = s.mysqlStep(first, step, at(union.Right))
	}
	recursion := &logical.Recursion{Name: t.name, All: union.All, Columns: s.commonColumns(union, first, step)}
	for i, c := range first.columns {
		overall := recursion.Columns[i].Type
		if recursion.Columns[i].Type = c.Type; !overall.Equal(c.Type) {
			at(union.Left).check(sqlerr.New(sqlerr.DatatypeMismatch, "recursive query %q column %d has type %s in non-recursive term but type %s overall",
				t.source.Name.Name, i+1, c.Type, overall).WithHint("Cast the output of the non-recursive term to the correct type."))
		}
	}
	stepRoot, stepIDs := s.convert(step, recursion.Columns, at(union.Right))
	step = relation{root: stepRoot, columns: slices.Clone(recursion.Columns)}
	for i, id := range stepIDs {
		step.columns[i].ID = id
	}
	step = s.traced(t, step, t.previous)
	for _, c := range start.columns[t.own:] {
		recursion.Columns = append(recursion.Columns, s.newColumn(c.Column))
	}
	recursion.From = [][]logical.ID{logical.IDsOf(start.columns), logical.IDsOf(step.columns)}
	return relation{root: &logical.Node{Inputs: []*logical.Node{start.root, step.root}, Recursion: recursion}, columns: recursion.Columns}
}

// checkReference gives up if the recursive reference is where its rows would not only add to the result.
func (t *commonTable) checkReference(n *logical.Node, where string) {
	if n.Ref != nil && n.Ref.Name == t.name {
		switch where {
		case "":
		case "aggregate":
			t.references[0].fail(sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
		default:
			t.misplaced(t.references[0], "within "+where)
		}
	}
	for _, sub := range n.Subqueries {
		t.checkReference(sub.Root, "a subquery")
	}
	for i, input := range n.Inputs {
		inner := where
		switch set := n.SetOperation; {
		case n.Aggregate != nil && len(n.Aggregate.Calls) > 0:
			inner = "aggregate"
		case n.Join != nil && (n.Join.Kind == plan.Full || n.Join.Kind == []plan.JoinKind{plan.Right, plan.Left}[i]):
			inner = "an outer join"
		case set != nil && set.Operator == logical.Intersect && set.All:
			inner = "INTERSECT"
		case set != nil && set.Operator == logical.Except && (set.All || i == 1):
			inner = "EXCEPT"
		}
		t.checkReference(input, inner)
	}
}

// defineTables returns body below the With nodes of those of s's tables that are read.
func (s *scope) defineTables(body *logical.Node) *logical.Node {
	for _, t := range slices.Backward(s.tables) {
		if len(t.references) > 0 {
			with := &logical.With{Name: t.name, Columns: logical.IDsOf(t.columns), Materialized: t.source.Materialized}
			body = &logical.Node{Inputs: []*logical.Node{t.root, body}, With: with}
		}
	}
	return body
}
