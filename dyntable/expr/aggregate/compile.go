package aggregate

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

// use is a call with all that its implementation may depend on.
type use struct {
	Call
	args       []changelog.Type
	appendOnly bool
	env        *expr.Env
}

// implementation compiles the uses of one function.
type implementation func(use) (Function, error)

// folding says when a function has an [Accumulator] whose result does not depend on
// the order of its rows.
type folding uint8

const (
	never folding = iota
	whenAppendOnly
	evenRetracting
)

// Normalize returns the simplest call that gives call's result, and that [Compile]
// can compile for the input. An operator must apply the Distinct of the result.
func Normalize(call Call, appendOnly bool) Call {
	d := find(call.Name)
	if d == nil {
		return call
	}
	if d.exactly != "" && !appendOnly {
		call.Name, call.Distinct = d.exactly, true
	} else if d.ignoresCopies {
		call.Distinct = false
	}
	if d.folds != never {
		call.OrderBy = nil
	}
	return call
}

// Mergeable reports whether, over an append-only input, the call's rows can be folded
// in any order and in several places, and the states merged.
func Mergeable(call Call) bool {
	d := find(call.Name)
	return d != nil && d.folds != never && !Normalize(call, true).Distinct
}

// Compile returns the implementation of a call over columns of the input types, for one
// goroutine. If appendOnly, no weight may be negative. The call must have been normalized.
func Compile(call Call, input []changelog.Type, appendOnly bool, env *expr.Env) (Function, error) {
	d := find(call.Name)
	if d == nil {
		return Function{}, sqlerr.New(sqlerr.UndefinedFunction, "aggregate function %s does not exist", call.Name)
	}
	u := use{Call: call, appendOnly: appendOnly, env: env}
	for _, column := range call.Args {
		u.args = append(u.args, input[column])
	}
	return d.implement(u)
}

// ordered returns the order that the call asks for. As in PostgreSQL, DISTINCT sorts by
// the arguments.
func (u use) ordered() ordering {
	if u.Distinct {
		return u.withinGroup()
	}
	return ordering{order: u.OrderBy}
}

// withinGroup returns the order that the call asks for, or else that of its arguments.
func (u use) withinGroup() ordering {
	order := u.OrderBy
	if len(order) == 0 {
		for _, column := range u.Args {
			order = append(order, changelog.SortKey{Column: column})
		}
	}
	return ordering{order: order}
}

func folded(a Accumulator) (Function, error) { return Function{Accumulator: a}, nil }

func counting(use) (Function, error) { return folded(new(counter)) }

func summing(u use) (Function, error) { return folded(newSummer(u.args[0].Kind, false)) }

func averaging(u use) (Function, error) { return folded(newSummer(u.args[0].Kind, true)) }

func bitwise(rule bitRule) implementation {
	return func(u use) (Function, error) { return folded(newBitCounter(u.args[0].Kind, rule)) }
}

func extreme(c choice) implementation {
	return func(u use) (Function, error) {
		if u.appendOnly {
			return folded(newKeeper(u.args[0], c))
		}
		order := []changelog.SortKey{{Column: u.Args[0], Descending: c == greatest}}
		return Function{Ordered: picker{ordering: ordering{order: order}}}, nil
	}
}

func positional(c choice) implementation {
	return func(u use) (Function, error) {
		if u.appendOnly && len(u.OrderBy) == 0 {
			return folded(newKeeper(u.args[0], c))
		}
		return Function{Ordered: picker{ordering: u.ordered(), last: c == latest}}, nil
	}
}

func spreading(s spread) implementation {
	return func(u use) (Function, error) {
		if u.args[0].Kind.IsFloat() {
			return folded(&floatStatistic{statistic: s.statistic((*summary).sxx)})
		}
		return folded(&numericSpread{spread: s})
	}
}

func regressing(s statistic) implementation {
	return func(use) (Function, error) { return folded(&floatStatistic{statistic: s, pairs: true}) }
}

func sketching(u use) (Function, error) {
	if !u.appendOnly {
		return Function{}, sqlerr.New(sqlerr.InternalError, "%s cannot retract, and was not normalized", u.Name)
	}
	return folded(new(sketcher))
}

func joining(u use) (Function, error) {
	return Function{Ordered: &collector{ordering: u.ordered(), piece: stringPiece}}, nil
}

// listing keeps the order of arrival even with DISTINCT, as Flink does.
func listing(u use) (Function, error) {
	return Function{Ordered: &collector{ordering: ordering{order: u.OrderBy}, piece: stringPiece}}, nil
}

func arraying(u use) (Function, error) {
	c := &collector{ordering: ordering{u.ordered().order, true}, piece: elementPiece}
	if u.args[0].Kind == changelog.Array && u.Type.IsFlatArray() {
		c.piece, c.finish = subarrayPiece, changelog.AppendStacked
	}
	return Function{Ordered: c}, nil
}

func interpolating(u use) (Function, error) { return newPercentiler(u, true) }

func locating(u use) (Function, error) { return newPercentiler(u, false) }

func mostFrequent(u use) (Function, error) { return Function{Ordered: &moder{runs: newRuns(u)}}, nil }

// tallying wants its rows in the order of a map's keys, whatever the call says.
func tallying(u use) (Function, error) {
	u.OrderBy = nil
	return Function{Ordered: &tallier{newRuns(u)}}, nil
}
