package bind

import (
	"crypto/sha256"
	"slices"
	"strconv"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var (
	selectClause   = clause{"SELECT", everything}
	whereClause    = clause{"WHERE", subqueries}
	havingClause   = clause{"HAVING", aggregates | subqueries}
	qualifyClause  = clause{"QUALIFY", aggregates | windowFunctions | subqueries}
	orderClause    = clause{"ORDER BY", everything}
	distinctClause = clause{"DISTINCT ON", everything}
)

// selection is what the expressions of a SELECT have asked of it.
type selection struct {
	// targets are the select list, of which there are visible, and then what else is sorted by.
	targets []target
	visible int
	// held has the subqueries outside WHERE, by fingerprint. It is nil unless equal ones must be merged.
	held map[[sha256.Size]byte]*subquery

	grouping
	windowing
	// setLevels are the set-returning calls. Those of a level may read the results of earlier levels.
	setLevels []*setLevel
}

func (s *selection) mergeEqualSubqueries() {
	if s.held == nil {
		s.held = map[[sha256.Size]byte]*subquery{}
	}
}

// target is an entry of a select list.
type target struct {
	name  changelog.Column
	expr  *expr.Expr
	place place
	uses  []use
}

// sortItem orders by a target.
type sortItem struct {
	ast.OrderItem
	target int
}

// selectQuery binds a SELECT with the ORDER BY and LIMIT of q. It also returns the column of q's EMIT WHEN, if any.
func (s *scope) selectQuery(body *ast.Select, q *ast.Query) (relation, *logical.ID) {
	if s = s.child(); body.MySQL {
		s.beginMySQL(body)
	}
	root := s.from(body.From)
	if s.selection = new(selection); len(body.GroupBy) > 0 || body.Distinct || len(body.DistinctOn) > 0 {
		s.mergeEqualSubqueries()
	}
	root = s.filter(root, s.condition(whereClause, body.Where))

	s.declareWindows(body.Windows)
	keys := s.takeGroupWindow(body.GroupBy)
	s.selectList(selectClause, body.Items)
	having, qualify := s.condition(havingClause, body.Having), s.condition(qualifyClause, body.Qualify)
	order := s.orderBy(orderClause, q.OrderBy)
	distinctOn := s.distinctOn(body, order)
	s.checkUnusedWindows()

	var when *logical.ID
	if len(body.GroupBy) > 0 || having != nil && !s.mysql || len(s.calls) > 0 || len(s.groupings) > 0 {
		s.groupBy(keys, body.GroupDistinct)
		when = s.emitCondition(q.Stream)
		having, qualify = s.regroup(having), s.regroup(qualify)
		s.regroupSelection()
		root = s.aggregate(root)
	}
	root = s.filter(root, having)
	root = s.filter(s.computeWindows(root), qualify)
	root, columns := s.computeTargets(s.computeSets(root, s.setLevels))

	sort := sortKeys(order, columns)
	if body.Distinct || len(distinctOn) > 0 {
		distinct := &logical.Distinct{First: !body.Distinct}
		for _, i := range distinctOn {
			if !slices.Contains(distinct.On, columns[i].ID) {
				distinct.On = append(distinct.On, columns[i].ID)
			}
		}
		if distinct.First {
			distinct.OrderBy = slices.Clone(sort)
		}
		root = &logical.Node{Inputs: []*logical.Node{root}, Distinct: distinct}
	}
	return relation{root: s.sort(root, sort, q), columns: columns[:s.visible], untyped: s.untypedTargets()}, when
}

func (s *scope) selectList(c clause, items []ast.SelectItem) {
	s.clause = c
	s.targets = make([]target, 0, len(items))
	for _, entry := range items {
		mark := len(s.uses)
		if star, ok := entry.Expr.(*ast.Star); ok {
			s.expandStar(star, func(name changelog.Column, e *expr.Expr) {
				s.addTarget(target{name: name, expr: s.shown(e), place: at(star), uses: s.uses[mark:]})
			})
			continue
		}
		t := target{expr: s.shown(s.expr(entry.Expr)), name: Name(entry.Alias), place: at(entry.Expr)}
		if t.uses = s.uses[mark:]; t.name.Name == "" {
			t.name, _ = s.resultName(entry.Expr)
			if len(t.uses) == 1 && t.uses[0].column != nil && t.uses[0].column.Name == t.name.Name {
				t.name = *t.uses[0].column
			}
		}
		s.addTarget(t)
	}
}

func (s *selection) addTarget(t target) {
	s.addHidden(t)
	s.visible++
}

func (s *selection) addHidden(t target) int {
	if len(s.targets) == maxTargets {
		t.place.fail(sqlerr.TooManyColumns, "target lists can have at most %d entries", maxTargets)
	}
	s.targets = append(s.targets, t)
	return len(s.targets) - 1
}

// targetNamed returns the visible target of that name, or -1.
func (s *selection) targetNamed(c clause, name ast.Ident) int {
	found := -1
	for i, t := range s.targets[:s.visible] {
		switch {
		case t.name.Name != name.Name:
		case found < 0:
			found = i
		case !expr.Equal(t.expr, s.targets[found].expr):
			at(name).fail(sqlerr.AmbiguousColumn, "%s %q is ambiguous", c.name, name.Name)
		}
	}
	return found
}

// listed returns the target that e names or numbers, or -1. In GROUP BY, an input column comes first.
func (s *scope) listed(c clause, e ast.Expr) int {
	switch e := e.(type) {
	case *ast.ColumnRef:
		if len(e.Parts) == 1 && (c != groupClause || s.ownColumn(e.Parts[0].Name, at(e)) == nil) {
			return s.targetNamed(c, e.Parts[0])
		}
	case *ast.Literal:
		n, err := strconv.ParseInt(e.Value, 10, 32)
		if e.Kind != ast.Integer || err != nil {
			at(e).fail(sqlerr.SyntaxError, "non-integer constant in %s", c.name)
		}
		if n < 1 || int(n) > s.visible {
			at(e).fail(sqlerr.InvalidColumnReference, "%s position %d is not in select list", c.name, n)
		}
		return int(n) - 1
	}
	return -1
}

// targetFor returns the target that an entry of ORDER BY or DISTINCT ON means, which it adds if need be.
func (s *scope) targetFor(c clause, e ast.Expr) int {
	if i := s.listed(c, e); i >= 0 {
		return i
	}
	bound := s.shown(s.in(c, e))
	if i := slices.IndexFunc(s.targets, func(t target) bool { return expr.Equal(t.expr, bound) }); i >= 0 {
		return i
	}
	return s.addHidden(target{expr: bound, place: start(e)})
}

func (s *scope) orderBy(c clause, items []ast.OrderItem) (order []sortItem) {
	for _, entry := range items {
		i := s.targetFor(c, entry.Expr)
		needOperator("ordering", s.targets[i].expr.Type, at(entry.Expr))
		if !slices.ContainsFunc(order, func(o sortItem) bool { return o.target == i }) {
			order = append(order, sortItem{entry, i})
		}
	}
	return order
}

func sortKey(column logical.ID, item ast.OrderItem) changelog.SortKey {
	return changelog.SortKey{Column: column, Descending: item.Descending, NullsFirst: item.NullsComeFirst()}
}

func sortKeys(order []sortItem, columns []logical.Column) (keys []changelog.SortKey) {
	for _, o := range order {
		keys = append(keys, sortKey(columns[o.target].ID, o.OrderItem))
	}
	return keys
}

// distinctOn returns the targets that DISTINCT or DISTINCT ON compares.
func (s *scope) distinctOn(body *ast.Select, order []sortItem) (on []int) {
	if body.Distinct {
		if len(s.targets) > s.visible {
			s.targets[s.visible].place.fail(sqlerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
		}
		for i, t := range s.targets {
			needOperator("equality", t.expr.Type, t.place)
			on = append(on, i)
		}
		return on
	}
	for _, e := range body.DistinctOn {
		on = append(on, s.targetFor(distinctClause, e))
		needOperator("equality", s.targets[on[len(on)-1]].expr.Type, at(e))
	}
	if other := slices.IndexFunc(order, func(o sortItem) bool { return !slices.Contains(on, o.target) }); other >= 0 {
		for j, i := range on {
			if !slices.ContainsFunc(order[:other], func(o sortItem) bool { return o.target == i }) {
				start(body.DistinctOn[j]).fail(sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
			}
		}
	}
	return on
}

// computeTargets returns input with a column for each target, and those columns.
func (s *scope) computeTargets(input *logical.Node) (*logical.Node, []logical.Column) {
	var c computer
	var shown logical.Set
	columns := make([]logical.Column, len(s.targets))
	for i, t := range s.targets {
		// A column that is selected twice is two columns, of which a grouping set above may have just one.
		if e := settled(t.expr); e.Op == expr.OpColumn && shown.Has(e.Index) {
			columns[i] = c.define(s, t.name, e)
		} else {
			columns[i] = c.named(s, t.name, e)
		}
		shown.Add(columns[i].ID)
	}
	return c.above(s, input), columns
}

func (s *scope) untypedTargets() (untyped []*expr.Expr) {
	for i, t := range s.targets[:s.visible] {
		if t.expr.Type.Kind == changelog.Unknown {
			if untyped == nil {
				untyped = make([]*expr.Expr, s.visible)
			}
			untyped[i] = t.expr
		}
	}
	return untyped
}
