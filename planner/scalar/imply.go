package scalar

import (
	"slices"

	"streamsql/dyntable/expr"
	"streamsql/planner/logical"
)

// Factor returns the conjuncts of a condition, with those that every branch of an OR
// has taken out of it: (a AND b) OR (a AND c) gives a, and b OR c.
func Factor(condition *expr.Expr) []*expr.Expr {
	var conjuncts []*expr.Expr
	for _, e := range expr.Conjuncts(condition) {
		if e.Op != expr.OpOr || IsVolatile(e) {
			conjuncts = append(conjuncts, e)
			continue
		}
		common := expr.Conjuncts(e.Args[0])
		for _, branch := range e.Args[1:] {
			terms := expr.Conjuncts(branch)
			common = slices.DeleteFunc(common, func(term *expr.Expr) bool { return !has(terms, term) })
		}
		if len(common) == 0 {
			conjuncts = append(conjuncts, e)
			continue
		}
		conjuncts = append(conjuncts, slices.DeleteFunc(slices.Clone(common), expr.CanFail)...)
		rest := make([]*expr.Expr, len(e.Args))
		for i, branch := range e.Args {
			rest[i] = expr.And(slices.DeleteFunc(expr.Conjuncts(branch), func(term *expr.Expr) bool { return has(common, term) })...)
		}
		if !slices.ContainsFunc(rest, func(branch *expr.Expr) bool { return branch.IsBool(true) }) {
			conjuncts = append(conjuncts, expr.Or(rest...))
		}
		// What can fail goes last, after any terms that guarded it.
		conjuncts = append(conjuncts, slices.DeleteFunc(common, func(term *expr.Expr) bool { return !expr.CanFail(term) })...)
	}
	return conjuncts
}

// Restriction returns a condition on some columns alone that an OR implies, or nil:
// for the columns of a and c, (a AND b) OR (c AND d) implies a OR c.
func Restriction(e *expr.Expr, columns logical.Set) *expr.Expr {
	if e.Op != expr.OpOr {
		return nil
	}
	branches := make([]*expr.Expr, len(e.Args))
	for i, branch := range e.Args {
		branches[i] = And(slices.DeleteFunc(expr.Conjuncts(branch), func(term *expr.Expr) bool {
			return !logical.ColumnsOf(term).Within(columns) || expr.CanFail(term) || ReadsClock(term)
		})...)
		if branches[i] == nil {
			return nil
		}
	}
	return expr.Or(branches...)
}

// maxImplied bounds the conditions that [Implied] adds.
const maxImplied = 256

// Implied returns the tests of a column against constants that follow from the
// conditions by their equalities between columns: a = b AND a < 5 gives b < 5.
func Implied(conditions []*expr.Expr) []*expr.Expr {
	equal := map[logical.ID][]*expr.Expr{}
	var tests []*expr.Expr
	for _, e := range conditions {
		c, ok := AsComparison(e)
		switch {
		case ok && c.Op == "=" && c.Left.Op == expr.OpColumn && c.Right.Op == expr.OpColumn:
			if a, b := c.Left.Type, c.Right.Type; a.Kind == b.Kind && len(a.Fields) == 0 || a.Kind.IsInteger() && b.Kind.IsInteger() {
				equal[c.Left.Index] = append(equal[c.Left.Index], c.Right)
				equal[c.Right.Index] = append(equal[c.Right.Index], c.Left)
			}
		case testedColumn(e) != 0:
			tests = append(tests, e)
		}
	}
	given := len(tests)
	for i := 0; i < len(tests) && len(tests) < given+maxImplied; i++ {
		for _, other := range equal[testedColumn(tests[i])] {
			// A cast that widens one column may narrow the other.
			implied := logical.Substitute(tests[i], func(*expr.Expr) *expr.Expr { return other })
			if !has(tests, implied) && !slices.ContainsFunc(implied.Args, expr.CanFail) {
				tests = append(tests, implied)
			}
		}
	}
	return tests[given:]
}

// testedColumn returns the column that e compares with constants or parameters, or 0.
func testedColumn(e *expr.Expr) logical.ID {
	if _, ok := AsComparison(e); !ok && e.Op != expr.OpIn {
		return 0
	}
	var column logical.ID
	for _, arg := range e.Args {
		switch arg = Unwidened(arg); {
		case arg.Op == expr.OpColumn && column == 0:
			column = arg.Index
		case arg.Op != expr.OpConstant && arg.Op != expr.OpParam:
			return 0
		}
	}
	return column
}

func has(list []*expr.Expr, e *expr.Expr) bool { return expr.IndexOf(list, e) >= 0 }
