package bind

import (
	"crypto/sha256"
	"encoding/json"
	"math"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// subquery is one that an expression holds. It waits for the node that computes that expression.
type subquery struct {
	logical.Subquery
	attached bool
}

func (s *scope) nested(q *ast.Query, p place) relation {
	if s.clause.allows&subqueries == 0 {
		p.fail(sqlerr.FeatureNotSupported, "cannot use subquery in %s", s.clause.name)
	}
	return s.query(q, false)
}

func (s *scope) subquery(sub *ast.Subquery) *expr.Expr {
	r := s.nested(sub.Query, at(sub))
	bound := logical.Subquery{Kind: logical.Exists, Root: r.root}
	name := changelog.Column{Name: "exists", Type: changelog.Bool.Type()}
	if sub.Kind != ast.ExistsSubquery {
		if len(r.columns) != 1 {
			at(sub).fail(sqlerr.SyntaxError, "subquery must return only one column")
		}
		bound.Kind, bound.Value, name = logical.Scalar, r.columns[0].ID, r.columns[0].Column
	}
	if sub.Kind == ast.ArraySubquery {
		bound.Kind, name = logical.Array, changelog.Column{Name: "array", Type: s.collected(name.Type)}
	}
	if s.subqueryNames == nil {
		s.subqueryNames = map[*ast.Subquery]changelog.Column{}
	}
	s.subqueryNames[sub] = name
	return s.hold(bound, name)
}

// checkWidth gives up unless a subquery has as many columns as are wanted.
func (p place) checkWidth(has, wanted int) {
	switch {
	case has > wanted:
		p.fail(sqlerr.SyntaxError, "subquery has too many columns")
	case has < wanted:
		p.fail(sqlerr.SyntaxError, "subquery has too few columns")
	}
}

// rowSubquery returns the values in the only row of a subquery.
func (s *scope) rowSubquery(sub *ast.Subquery, width int, check func(has, wanted int)) []*expr.Expr {
	r := s.nested(sub.Query, at(sub))
	check(len(r.columns), width)
	var c computer
	value := c.define(s, changelog.Column{Name: "row"}, expr.Row(r.exprs()...))
	row := s.hold(logical.Subquery{Kind: logical.Scalar, Root: c.above(s, r.root), Value: value.ID}, value.Column)
	values := make([]*expr.Expr, width)
	for i := range values {
		values[i] = expr.Field(row, i)
	}
	return values
}

// anySubquery is whether left operator some row holds or, if negated, does not hold.
func (s *scope) anySubquery(left ast.Expr, operator string, negated bool, q *ast.Query, p place,
	apply func(string, ...*expr.Expr) (*expr.Expr, error),
) *expr.Expr {
	operand, r := s.expr(left), s.nested(q, p)
	right := expr.Row(r.exprs()...)
	if isRow(left) {
		p.checkWidth(len(r.columns), len(operand.Args))
		s.repeat(operand, 1)
	} else {
		p.checkWidth(len(r.columns), 1)
		right = right.Args[0]
	}
	test := s.infer(p.must(apply(operator, operand, right)))
	if test.Type.Kind != changelog.Bool {
		p.fail(sqlerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", test.Type.Base())
	}
	return s.hold(logical.Subquery{Kind: logical.Any, Root: r.root, Test: negatedIf(negated, test)}, changelog.Column{Name: "any", Type: test.Type})
}

// hold returns the column that stands for a subquery. Where expressions must be matched
// with those of GROUP BY or DISTINCT, equal subqueries have the same column.
func (s *scope) hold(bound logical.Subquery, name changelog.Column) *expr.Expr {
	if s.selection != nil && s.held != nil && s.clause != whereClause {
		key := fingerprint(bound)
		if s.held[key] == nil {
			bound.Column = s.newColumn(name)
			s.held[key] = s.keep(bound)
		}
		return s.held[key].Expr()
	}
	bound.Column = s.newColumn(name)
	return s.keep(bound).Expr()
}

func (b *binder) keep(bound logical.Subquery) *subquery {
	if b.subqueries == nil {
		b.subqueries = map[logical.ID]*subquery{}
	}
	b.subqueries[bound.ID] = &subquery{Subquery: bound}
	return b.subqueries[bound.ID]
}

// fingerprint is the same for subqueries that differ only in the IDs that they define.
func fingerprint(s logical.Subquery) [sha256.Size]byte {
	text, _ := json.Marshal(copySubquery(s, &logical.IDs{Last: math.MaxInt32})) // plain data
	return sha256.Sum256(text)
}

func copySubquery(s logical.Subquery, ids *logical.IDs) logical.Subquery {
	root, names := s.Root.Copy(ids)
	if value, ok := names[s.Value]; ok {
		s.Value = value
	}
	s.Root, s.Test = root, logical.Rename(s.Test, names)
	return s
}

// attach gives n the subqueries that its expressions hold, each after those that it reads.
func (b *binder) attach(n *logical.Node) *logical.Node {
	if len(b.subqueries) == 0 {
		return n
	}
	var taken []logical.Subquery
	names := map[logical.ID]logical.ID{}
	var take func(logical.ID)
	take = func(id logical.ID) {
		held := b.subqueries[id]
		if held == nil || names[id] != 0 {
			return
		}
		s := held.Subquery
		logical.EachColumn(s.Test, take)
		if b.passesSubqueries {
			for _, outer := range s.Root.Free().IDs() {
				take(outer)
			}
		}
		if held.attached { // A column is defined only once.
			b.grow(s.Root)
			s = copySubquery(s, &b.ids)
			s.ID = b.ids.New()
		}
		held.attached, names[id] = true, s.ID
		taken = append(taken, s)
	}
	if n.Reads(take); len(taken) > maxTargets {
		tooComplex("One of its clauses has more than %d subqueries.", maxTargets)
	}
	if n.Subqueries = taken; len(taken) > 0 {
		n.RenameReads(names)
	}
	for i := 0; b.passesSubqueries && i < len(taken); i++ {
		taken[i].Root.Walk(func(n *logical.Node) { n.RenameReads(names) })
	}
	return n
}

// holdsSubquery reports whether e does.
func (b *binder) holdsSubquery(e *expr.Expr) bool {
	return len(b.subqueries) > 0 && expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && b.subqueries[e.Index] != nil })
}
