package flinksql

import (
	"fmt"
	"slices"
	"strings"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

func variable(index int) string { return fmt.Sprint("V", index) }

func (g *generator) match(m *logical.Match, in step) step {
	spec := m.Spec
	switch {
	case spec.AllRows:
		refuse(runLocally, "ALL ROWS PER MATCH")
	case len(spec.OrderBy) != 1 || !in.columns[spec.OrderBy[0].Column].clock:
		refuse(needsClock, "MATCH_RECOGNIZE that is not ordered by time alone")
	}
	in.columns.checkColumns(spec.PartitionBy)
	clock := in.columns[spec.OrderBy[0].Column]
	reads, values := scope{}, scope{}
	for i, read := range spec.Reads {
		reads[i] = matchRead(read, in.columns, spec.OrderBy[0].Column)
	}
	for _, id := range spec.PartitionBy {
		values[id] = in.columns[id]
	}
	pattern, limits := sequence(spec.Pattern)
	var measures, conditions []string
	for i, c := range m.Columns {
		v := g.expr(spec.Measures[i], reads)
		values[c.ID], measures = v.as("%s", columnName(c.ID)), append(measures, v.cast(v.sql)+" AS "+columnName(c.ID))
	}
	if len(measures) == 0 {
		measures = []string{"TRUE AS present"}
	}
	for i, condition := range spec.Define {
		sql := g.expr(expr.And(condition), reads).sql
		if most := limits[i]; most > 0 {
			sql += fmt.Sprintf(" AND COUNT(%s.%s) <= %d", variable(i), clock.sql, most)
		}
		conditions = append(conditions, variable(i)+" AS "+sql)
	}
	skip := map[string]string{
		"past last row": "PAST LAST ROW", "next row": "TO NEXT ROW",
		"first": "TO FIRST " + variable(spec.SkipTo), "last": "TO LAST " + variable(spec.SkipTo),
	}[spec.Skip]
	within := ""
	if spec.Within != 0 {
		within = " WITHIN " + interval(spec.Within)
	} else if varies(spec.Pattern) {
		refuse("Add WITHIN. Without it, Flink loses the matches that wait for an earlier, open one when the input ends.",
			"a pattern of varying length without WITHIN")
	}
	return g.step(values, fmt.Sprintf("FROM %s MATCH_RECOGNIZE (%sORDER BY %s MEASURES %s ONE ROW PER MATCH AFTER MATCH SKIP %s PATTERN (%s)%s DEFINE %s)",
		in.name, in.columns.partitionBy(spec.PartitionBy), clock.sql, commas(measures), skip, pattern, within, commas(conditions)))
}

func varies(p *plan.Pattern) bool { return p.Min != p.Max || slices.ContainsFunc(p.Sequence, varies) }

func matchRead(read plan.MatchRead, in scope, clock logical.ID) value {
	qualifier := ""
	if len(read.Variables) == 1 {
		qualifier = variable(read.Variables[0]) + "."
	}
	switch {
	case len(read.Variables) > 1:
		refuse(runLocally, "SUBSET")
	case read.Shift != 0:
		refuse("Use LAST(variable.column, 1).", "PREV or NEXT")
	case read.Function == "first", read.Function == "last":
		v := in[read.Column]
		return v.as("%s(%s%s, %d)", strings.ToUpper(read.Function), qualifier, v.sql, read.Offset)
	case read.Aggregate != nil && !read.Aggregate.Distinct && read.Aggregate.Filter == nil:
		call := *read.Aggregate
		if len(call.Args) == 0 {
			call.Args = []int{clock} // Which is never NULL.
		}
		return aggregateCall(call, in, qualifier, "")
	}
	refuse(runLocally, "CLASSIFIER, MATCH_NUMBER, DISTINCT or FILTER in a pattern")
	return value{}
}

// sequence spells a sequence of variables, which is all that Flink has. Flink misreads the upper bound of
// a greedy quantifier, so those are returned by variable, for the definitions to keep. One that is absent is negative.
func sequence(p *plan.Pattern) (_ string, limits map[int]int) {
	terms := []*plan.Pattern{p}
	if len(p.Sequence) > 0 && p.Min == 1 && p.Max == 1 {
		terms = p.Sequence
	}
	var list []string
	seen, limits, least := map[int]bool{}, map[int]int{}, 0
	for i, term := range terms {
		text, most := variable(term.Variable), fmt.Sprint(term.Max)
		if term.Max < 0 {
			most = ""
		}
		switch {
		case len(term.Sequence)+len(term.Alternatives) > 0 || seen[term.Variable]:
			refuse(runLocally, "a pattern with a group, an alternative or a repeated variable")
		case term.Min == 1 && term.Max == 1:
		case term.Min == term.Max:
			text += "{" + most + "}"
		case term.Max == 1:
			refuse("Flink does not prefer the longer match. "+runLocally, "the quantifier ? in a pattern")
		case term.Min == 0 && i > 0 && limits[terms[i-1].Variable] != 0:
			refuse(runLocally, "a pattern in which a variable that may match no row follows a greedy one")
		case term.Reluctant:
			text += fmt.Sprintf("{%d,%s}?", term.Min, most)
		case i == len(terms)-1:
			refuse("End the pattern with a variable that matches one row.", "a pattern that ends in a greedy quantifier")
		default:
			text, limits[term.Variable] = fmt.Sprintf("%s{%d,}", text, term.Min), term.Max
		}
		list, seen[term.Variable], least = append(list, text), true, least+term.Min
	}
	if least == 0 {
		refuse(runLocally, "a pattern that can match no rows")
	}
	return strings.Join(list, " "), limits
}
