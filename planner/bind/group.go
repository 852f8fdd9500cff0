package bind

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var groupClause = clause{"GROUP BY", setFunctions | subqueries}

// grouping is a SELECT's Aggregate in the making.
type grouping struct {
	// inputs are the keys and arguments that are not plain columns.
	inputs      computer
	calls       []logical.AggregateCall
	groupings   []groupingCall
	keys        []groupKey
	sets        [][]logical.ID
	groupWindow *groupWindow
	// keySets are the set-returning calls that the keys read.
	keySets []*setLevel
	// ungrouped are the columns of the FROM clause that are not keys.
	ungrouped map[logical.ID]*item
}

// groupKey is an entry of GROUP BY or, without expr, a column that depends on a primary key among those.
type groupKey struct {
	expr *expr.Expr
	id   logical.ID
}

type groupingCall struct {
	column logical.Column
	source *ast.Call
	args   []*expr.Expr
}

// groupBy binds the keys and spells out the grouping sets.
func (s *scope) groupBy(entries []ast.Expr, distinct bool) {
	s.sets = [][]logical.ID{nil}
	for _, entry := range entries {
		choices := s.groupingSets(entry)
		checkSetCount(len(s.sets)*len(choices), at(entry))
		var product [][]logical.ID
		for _, set := range s.sets {
			for _, choice := range choices {
				product = append(product, slices.Concat(set, choice))
			}
		}
		s.sets = product
	}
	var kept [][]logical.ID
	for _, set := range s.sets {
		slices.Sort(set)
		set = slices.Compact(set)
		if !distinct || !slices.ContainsFunc(kept, func(other []logical.ID) bool { return slices.Equal(set, other) }) {
			kept = append(kept, set)
		}
	}
	s.sets, s.ungrouped = kept, map[logical.ID]*item{}
	for _, it := range slices.Backward(s.all) {
		for _, c := range it.columns {
			s.ungrouped[c.ID] = it
		}
		if it.row != nil {
			s.ungrouped[it.row.ID] = it
		}
	}
	for _, c := range s.takeKeySets() {
		s.ungrouped[c.ID] = &item{name: c.Name}
	}
	for _, key := range s.keys {
		delete(s.ungrouped, key.id)
	}
}

func checkSetCount(n int, p place) {
	if n > maxGroupingSets {
		p.fail(sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

// groupingSets returns the sets that one entry of GROUP BY stands for.
func (s *scope) groupingSets(entry ast.Expr) (sets [][]logical.ID) {
	construct, ok := entry.(*ast.GroupingSet)
	if !ok {
		return [][]logical.ID{s.keyList(entry)}
	}
	if construct.Kind == ast.GroupingSets {
		for _, inner := range construct.Items {
			sets = append(sets, s.groupingSets(inner)...)
			checkSetCount(len(sets), at(entry))
		}
		return sets
	}
	const maxCube = 12
	if construct.Kind == ast.Cube && len(construct.Items) > maxCube {
		at(entry).fail(sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCube)
	}
	sets = [][]logical.ID{nil}
	for _, inner := range construct.Items {
		keys, extended := s.keyList(inner), sets
		if construct.Kind == ast.Rollup {
			extended = sets[len(sets)-1:]
		}
		for _, set := range extended {
			sets = append(sets, slices.Concat(set, keys))
		}
		checkSetCount(len(sets), at(entry))
	}
	slices.Reverse(sets)
	return sets
}

// keyList returns the key for an expression, or those for a list in parentheses.
func (s *scope) keyList(e ast.Expr) (ids []logical.ID) {
	if row, ok := e.(*ast.Row); ok && !row.Explicit {
		for _, field := range row.Fields {
			ids = append(ids, s.keyList(field)...)
		}
		return ids
	}
	var bound *expr.Expr
	if i := s.listed(groupClause, e); i >= 0 {
		bound = s.targets[i].expr
		for _, u := range s.targets[i].uses {
			if u.scope == s && u.kind&^groupClause.allows != 0 {
				u.place.check(notAllowed(u.kind, groupClause))
			}
		}
	} else {
		bound = s.in(groupClause, e)
	}
	needOperator("equality", bound.Type, at(e))
	id, found := s.keyFor(bound)
	if !found {
		if len(s.keys) == maxTargets {
			at(e).fail(sqlerr.TooManyColumns, "GROUP BY can have at most %d entries", maxTargets)
		}
		id = s.inputs.column(s, bound)
		s.keys = append(s.keys, groupKey{bound, id})
		s.nameKey(bound, id)
	}
	return []logical.ID{id}
}

// nameKey gives a computed key the name that the select list has for it, for plans and messages.
func (s *scope) nameKey(e *expr.Expr, id logical.ID) {
	binding := slices.IndexFunc(s.inputs.bindings, func(b logical.Binding) bool { return b.ID == id })
	if i := slices.IndexFunc(s.targets, func(t target) bool { return expr.Equal(t.expr, e) }); i >= 0 && binding >= 0 {
		s.inputs.bindings[binding].Name = s.targets[i].name.Name
	}
}

// notAllowed is the error for a call in a clause that cannot hold it.
func notAllowed(kind feature, c clause) error {
	switch kind {
	case aggregates:
		return sqlerr.New(sqlerr.GroupingError, "aggregate functions are not allowed in %s", c.name)
	case windowFunctions:
		return sqlerr.New(sqlerr.WindowingError, "window functions are not allowed in %s", c.name)
	default:
		return sqlerr.New(sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", c.name).
			WithHint("You might be able to move the set-returning function into a LATERAL FROM item.")
	}
}

func (g *grouping) keyFor(e *expr.Expr) (logical.ID, bool) {
	for _, key := range g.keys {
		if expr.Equal(key.expr, e) {
			return key.id, true
		}
	}
	return 0, false
}

// aggregate returns the Aggregate over input.
func (s *scope) aggregate(input *logical.Node) *logical.Node {
	a := &logical.Aggregate{Calls: s.calls}
	for _, key := range s.keys {
		if a.Keys = append(a.Keys, key.id); key.expr == nil {
			a.Dependent = append(a.Dependent, key.id)
		}
	}
	for _, call := range s.groupings {
		g := logical.Grouping{Column: call.column}
		for i, arg := range call.args {
			id, ok := s.keyFor(arg)
			if !ok {
				start(call.source.Args[i]).fail(sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
			}
			g.Args = append(g.Args, id)
		}
		a.Groupings = append(a.Groupings, g)
	}
	if len(s.sets) > 1 || len(a.Groupings) > 0 {
		a.Sets = s.sets
	}
	input = s.inputs.above(s, s.computeSets(input, s.keySets))
	if s.groupWindow != nil {
		input = s.windowBelow(a, input)
	}
	return &logical.Node{Inputs: []*logical.Node{input}, Aggregate: a}
}
