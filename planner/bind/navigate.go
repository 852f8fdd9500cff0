package bind

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

var defineClause = clause{name: "DEFINE"}

// patternScope makes expressions read the rows of a match.
type patternScope struct {
	spec   *plan.Match
	input  *item
	inputs computer
	// time is the first column of the order, if any.
	time *expr.Expr
	// sets has the variables that each name stands for. Subsets are the names that SUBSET made.
	sets    map[string][]int
	subsets []string
	terms   int
	// operand is set within the argument of FIRST, LAST, PREV, NEXT or an aggregate, which is over one input row.
	operand *operand
}

type operand struct {
	function string
	// variable qualifies its columns, if named.
	variable string
	named    bool
}

// patternColumn binds a column in MEASURES or DEFINE, where a bare one is that of the last row.
func (s *scope) patternColumn(ref *ast.ColumnRef) *expr.Expr {
	ps, parts, variable := s.pattern, ref.Parts, ""
	if len(parts) > 1 && ps.sets[parts[0].Name] != nil {
		variable, parts = parts[0].Name, parts[1:]
	} else if len(parts) > 1 && parts[0].Name == ps.input.name {
		parts = parts[1:]
	}
	c := ps.input.find(parts[0].Name, at(ref))
	if c == nil && len(parts) > 1 {
		ps.variable(parts[0])
	}
	if c == nil {
		s.missingColumn(`"`+parts[0].Name+`"`, parts[0].Name, at(ref))
	}
	e := c.expr()
	if o := ps.operand; o == nil {
		e = ps.read(plan.MatchRead{Function: "last", Variables: ps.sets[variable], Column: c.ID, Type: c.Type})
	} else if o.named && o.variable != variable {
		at(ref).fail(sqlerr.InvalidColumnReference, "the columns within %s must be of one pattern variable", o.function)
	} else {
		o.variable, o.named = variable, true
	}
	return fields(e, parts[1:], at(ref))
}

func (ps *patternScope) read(read plan.MatchRead) *expr.Expr {
	i := slices.IndexFunc(ps.spec.Reads, func(known plan.MatchRead) bool { return reflect.DeepEqual(known, read) })
	if i < 0 {
		i, ps.spec.Reads = len(ps.spec.Reads), append(ps.spec.Reads, read)
	}
	return expr.Column(i, read.Type)
}

// patternCall binds a call that reads the rows of a match, and returns nil for any other.
func (s *scope) patternCall(c *ast.Call) *expr.Expr {
	ps, name, p := s.pattern, c.Name.Name, at(c)
	navigates := slices.Contains([]string{"first", "last", "prev", "next"}, name)
	describes := slices.Contains([]string{"classifier", "match_number", "match_rowtime", "match_proctime"}, name)
	if !isBuiltin(c.Name) || c.Over != nil || !navigates && !describes && !aggregate.Exists(name) {
		return nil
	}
	if ps.operand != nil {
		p.fail(sqlerr.GroupingError, "%s cannot be nested within %s", strings.ToUpper(name), ps.operand.function)
	}
	if c.Final && s.clause == defineClause {
		p.fail(sqlerr.SyntaxError, "FINAL is only allowed in the MEASURES of MATCH_RECOGNIZE")
	}
	if describes {
		return s.describeMatch(c)
	}
	ps.operand = &operand{function: strings.ToUpper(name)}
	var read plan.MatchRead
	if navigates {
		read = s.navigation(c)
	} else {
		read = s.matchAggregate(c)
	}
	read.Variables, read.Final, ps.operand = ps.sets[ps.operand.variable], read.Final || c.Final, nil
	return ps.read(read)
}

// navigation binds FIRST or LAST, or PREV or NEXT, which may be of one of those.
func (s *scope) navigation(c *ast.Call) plan.MatchRead {
	name := strings.ToUpper(c.Name.Name)
	if len(c.Args) == 0 || len(c.Args) > 2 || c.Distinct || c.Filter != nil || len(c.OrderBy) > 0 || c.IgnoreNulls {
		at(c).fail(sqlerr.UndefinedFunction, "%s takes a value and perhaps an offset", name)
	}
	physical := name == "PREV" || name == "NEXT"
	var read plan.MatchRead
	if inner, ok := c.Args[0].(*ast.Call); ok && physical && (inner.Name.Name == "first" || inner.Name.Name == "last") {
		read = s.navigation(inner)
	} else {
		e := settled(s.expr(c.Args[0]))
		read = plan.MatchRead{Function: "last", Column: s.pattern.inputs.column(s, e), Type: e.Type, Final: c.Final}
	}
	offset := 0
	if len(c.Args) == 2 {
		n := s.count(name, c.Args[1])
		if offset = int(n); n < 0 || n > math.MaxInt32 {
			at(c.Args[1]).fail(sqlerr.InvalidParameterValue, "the offset of %s must be from 0 to %d", name, math.MaxInt32)
		}
	} else if physical {
		offset = 1
	}
	switch {
	case !physical:
		read.Function, read.Offset = c.Name.Name, offset
	case name == "PREV":
		read.Shift = -offset
	case s.clause == defineClause && offset > 0:
		at(c).refuse("NEXT in DEFINE", "The next row has not arrived yet. Test it in the next variable, with PREV.")
	default:
		read.Shift = offset
	}
	return read
}

func (s *scope) matchAggregate(c *ast.Call) plan.MatchRead {
	ps := s.pattern
	if len(c.Args) == 1 && c.Name.Name == "count" {
		if star, ok := c.Args[0].(*ast.Star); ok && len(star.Qualifier) == 1 && ps.sets[star.Qualifier[0].Name] != nil {
			ps.operand.variable, ps.operand.named = star.Qualifier[0].Name, true
			c = &ast.Call{Pos: c.Pos, Name: c.Name, Star: true, Filter: c.Filter}
		}
	}
	call := s.aggregation(c).call(func(e *expr.Expr) logical.ID { return ps.inputs.column(s, e) })
	return plan.MatchRead{Function: "aggregate", Aggregate: &call, Type: call.Type}
}

// describeMatch binds CLASSIFIER, MATCH_NUMBER, MATCH_ROWTIME or MATCH_PROCTIME.
func (s *scope) describeMatch(c *ast.Call) *expr.Expr {
	ps, name, time := s.pattern, c.Name.Name, s.pattern.time
	if name == "match_rowtime" && len(c.Args) == 1 {
		ps.operand = &operand{function: "MATCH_ROWTIME"}
		e := s.expr(c.Args[0])
		ps.operand, time = nil, expr.Column(ps.inputs.column(s, e), e.Type)
	} else if len(c.Args) > 0 {
		at(c).fail(sqlerr.UndefinedFunction, "%s takes no arguments", strings.ToUpper(name))
	}
	switch name {
	case "classifier":
		return ps.read(plan.MatchRead{Function: name, Final: c.Final, Type: changelog.Text.Type()})
	case "match_number":
		return ps.read(plan.MatchRead{Function: name, Type: changelog.Int8.Type()})
	case "match_proctime":
		return at(c).call("proctime")
	}
	if time == nil || !time.Type.Kind.IsTimestamp() {
		at(c).fail(sqlerr.DatatypeMismatch, "MATCH_ROWTIME needs an ORDER BY that begins with a timestamp")
	}
	return ps.read(plan.MatchRead{Function: "last", Column: time.Index, Type: time.Type})
}
