package bind

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// skips has the strategy of each AFTER MATCH clause. Without one it is Flink's.
var skips = [...]string{
	ast.SkipDefault: "next row", ast.SkipPastLastRow: "past last row", ast.SkipToNextRow: "next row",
	ast.SkipToFirst: "first", ast.SkipToLast: "last",
}

// match binds MATCH_RECOGNIZE.
func (s *scope) match(m *ast.MatchRecognize) *item {
	s, input := s.within(m.Input)
	bound := &logical.Match{Spec: plan.Match{AllRows: m.AllRows, Skip: skips[m.Skip]}}
	spec := &bound.Spec
	ps := &patternScope{spec: spec, input: input, sets: map[string][]int{}}
	spec.PartitionBy = s.partitionBy(m.PartitionBy, &ps.inputs)
	for _, entry := range m.OrderBy {
		e := s.in(clause{name: "ORDER BY"}, entry.Expr)
		needOperator("ordering", e.Type, at(entry.Expr))
		if spec.OrderBy = append(spec.OrderBy, sortKey(ps.inputs.column(s, e), entry)); ps.time == nil {
			ps.time = expr.Column(spec.OrderBy[0].Column, e.Type)
		}
	}
	if m.Within != nil {
		if spec.Within = positive(s.duration, "WITHIN", m.Within); ps.time == nil || !ps.time.Type.Kind.IsTimestamp() {
			start(m.Within).fail(sqlerr.DatatypeMismatch, "WITHIN needs an ORDER BY that begins with a timestamp")
		}
	}
	spec.Pattern = ps.pattern(m.Pattern)
	if m.SkipTo.Name != "" {
		spec.SkipTo = ps.variable(m.SkipTo)
	}
	ps.declareSubsets(m.Subsets)

	s.pattern, spec.Define = ps, make([]*expr.Expr, len(spec.Variables))
	for _, d := range m.Define {
		v := ps.variable(d.Variable)
		if spec.Define[v] != nil {
			at(d.Variable).fail(sqlerr.DuplicateObject, "pattern variable %q is defined more than once", d.Variable.Name)
		}
		spec.Define[v] = s.condition(defineClause, d.Condition)
	}
	for _, measure := range m.Measures {
		e, name := settled(s.in(clause{name: "MEASURES"}, measure.Expr)), Name(measure.Alias)
		if name.Name == "" {
			name, _ = s.resultName(measure.Expr)
		}
		spec.Measures, bound.Columns = append(spec.Measures, e), append(bound.Columns, s.newColumn(typed(name, e.Type)))
	}
	node := &logical.Node{Inputs: []*logical.Node{ps.inputs.above(s, input.node)}, Match: bound}
	return (&item{node: node, columns: matchColumns(bound, input, at(m))}).rename(m.Alias)
}

// matchColumns lists the partition's columns, then with ALL ROWS those of the order, then the measures, and then with ALL ROWS the rest.
func matchColumns(m *logical.Match, input *item, p place) (columns []column) {
	rest := slices.Clone(input.columns)
	take := func(id logical.ID) bool {
		i := slices.IndexFunc(rest, func(c column) bool { return c.ID == id })
		if i >= 0 {
			columns, rest = append(columns, rest[i]), slices.Delete(rest, i, i+1)
		}
		return i >= 0
	}
	for _, id := range m.Spec.PartitionBy {
		if !take(id) {
			p.refuse("an expression in the PARTITION BY of MATCH_RECOGNIZE", "Compute it as a column of a subquery.")
		}
	}
	if !m.Spec.AllRows {
		return append(columns, columnsOf(m.Columns)...)
	}
	for _, key := range m.Spec.OrderBy {
		take(key.Column)
	}
	return slices.Concat(columns, columnsOf(m.Columns), rest)
}

// maxPatternTerms bounds the variables that a pattern spells out, with its permutations.
const maxPatternTerms = 10_000

func (ps *patternScope) pattern(p *ast.Pattern) *plan.Pattern {
	bound := &plan.Pattern{Min: 1, Max: 1}
	switch p.Kind {
	case ast.PatternVariable:
		if ps.terms++; ps.terms > maxPatternTerms {
			at(p).fail(sqlerr.StatementTooComplex, "a pattern can have at most %d terms", maxPatternTerms)
		}
		if ps.sets[p.Variable.Name] == nil {
			ps.sets[p.Variable.Name] = []int{len(ps.spec.Variables)}
			ps.spec.Variables = append(ps.spec.Variables, Name(p.Variable).Label())
		}
		bound.Variable = ps.sets[p.Variable.Name][0]
	case ast.PatternSequence:
		if len(p.Items) == 0 {
			at(p).refuse("the empty pattern", "Use the quantifier ? on what is optional.")
		}
		bound.Sequence = ps.patterns(p.Items)
	case ast.PatternAlternation:
		bound.Alternatives = ps.patterns(p.Items)
	case ast.PatternPermute:
		ps.permute(bound, nil, p.Items)
	case ast.PatternRepeat:
		if inner := ps.pattern(p.Items[0]); inner.Min == 1 && inner.Max == 1 {
			bound = inner
		} else {
			bound.Sequence = []*plan.Pattern{inner}
		}
		bound.Min, bound.Max, bound.Reluctant = p.Min, p.Max, p.Reluctant
	case ast.PatternExclude:
		at(p).refuse("{- … -} in a pattern", "Filter the result on CLASSIFIER().")
	case ast.PatternStart, ast.PatternEnd:
		at(p).refuse("^ or $ in a pattern", "A partition of a stream has no end. For its start, test whether PREV(column) is NULL.")
	}
	return bound
}

func (ps *patternScope) patterns(list []*ast.Pattern) []*plan.Pattern {
	bound := make([]*plan.Pattern, len(list))
	for i, p := range list {
		bound[i] = ps.pattern(p)
	}
	return bound
}

// permute adds an alternative for each order of rest after chosen.
func (ps *patternScope) permute(to *plan.Pattern, chosen, rest []*ast.Pattern) {
	if len(rest) == 0 {
		to.Alternatives = append(to.Alternatives, &plan.Pattern{Sequence: ps.patterns(chosen), Min: 1, Max: 1})
	}
	for i, next := range rest {
		ps.permute(to, append(chosen, next), slices.Concat(rest[:i], rest[i+1:]))
	}
}

// variable returns the number of a variable of the pattern.
func (ps *patternScope) variable(name ast.Ident) int {
	if ps.sets[name.Name] == nil || slices.Contains(ps.subsets, name.Name) {
		at(name).fail(sqlerr.UndefinedObject, "pattern variable %q does not appear in PATTERN", name.Name)
	}
	return ps.sets[name.Name][0]
}

func (ps *patternScope) declareSubsets(subsets []ast.Subset) {
	for _, subset := range subsets {
		if ps.sets[subset.Name.Name] != nil {
			at(subset.Name).fail(sqlerr.DuplicateObject, "pattern variable %q is defined more than once", subset.Name.Name)
		}
		var members []int
		for _, name := range subset.Variables {
			members = append(members, ps.variable(name))
		}
		slices.Sort(members)
		ps.sets[subset.Name.Name], ps.subsets = slices.Compact(members), append(ps.subsets, subset.Name.Name)
	}
}
