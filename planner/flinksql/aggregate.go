package flinksql

import (
	"fmt"
	"maps"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

func (g *generator) aggregate(a *logical.Aggregate, in step) step {
	checkEmit(a.Emit)
	calls := a.Calls
	if len(a.Keys) == 0 {
		in, calls = g.neverEmpty(in, calls)
	}
	if !g.windows {
		g.updating = "DISTINCT or GROUP BY without a window"
	}
	keys := in.columns.withStarts(a.Keys)
	values, clauses := scope{}, "FROM "+in.name
	for _, id := range keys {
		if v := in.columns[id]; v.comparable() == v.sql {
			values[id] = v
		} else {
			values[id] = v.as("MIN(%s)", v.sql) // All are equal.
		}
	}
	for _, c := range calls {
		values[c.ID] = aggregateCall(c.Call, in.columns, "", "")
	}
	if len(keys) > 0 {
		clauses += " GROUP BY " + in.columns.keys(keys)
	}
	return g.step(values, clauses)
}

// neverEmpty adds a row of NULLs to the input of an ungrouped aggregate, which on Flink has no row while its input has none.
// It returns calls that pass over that row.
func (g *generator) neverEmpty(in step, calls []logical.AggregateCall) (step, []logical.AggregateCall) {
	const present logical.ID = 0 // No column has it.
	rows, nulls := scope{present: typed("TRUE", changelog.Bool.Type())}, scope{}
	calls = slices.Clone(calls)
	for i, c := range calls {
		if len(c.Call.Args) == 0 {
			calls[i].Call.Args = []logical.ID{present}
		}
		for _, id := range c.Call.Args {
			rows[id] = in.columns[id]
		}
		if id := c.Call.Filter; id != nil {
			rows[*id] = in.columns[*id]
		}
	}
	for id, v := range rows {
		// The cast makes a plain value of a time column.
		rows[id], nulls[id] = v.as("%s", v.cast(v.sql)), v.as("%s", v.cast("NULL"))
	}
	return g.named(rows, selectList(rows)+" FROM "+in.name+" UNION ALL "+selectList(nulls)), calls
}

func refuseSecondFrame() {
	refuse("Flink 2.2 cannot plan two. Give each a query of its own.", "a query whose window functions have different windows or frames")
}

func (g *generator) over(o *logical.Over, in step) step {
	if slices.ContainsFunc(slices.Collect(maps.Values(in.columns)), func(v value) bool { return v.framed }) {
		refuseSecondFrame()
	}
	if len(o.OrderBy) != 1 || o.OrderBy[0].Descending || !in.columns[o.OrderBy[0].Column].clock {
		refuse("Order it by the TIMESTAMP(3) column of a WATERMARK, or filter on row_number().",
			"the window function %s in an order other than that of time", o.Calls[0].Call.Name)
	}
	values, window := maps.Clone(in.columns), ""
	for _, c := range o.Calls {
		call := c.Call
		clause := fmt.Sprintf(" OVER (%sORDER BY %s", in.columns.partitionBy(o.PartitionBy), in.columns[o.OrderBy[0].Column].sql)
		if call.Name == string(plan.RowNumber) {
			call = plan.OverCall{Call: aggregate.Call{Name: "count"}, Frame: plan.Frame{Unit: "rows", Start: plan.Bound{Unbounded: true}}}
		}
		if call.Name != "lag" {
			if !aggregate.Exists(call.Name) || aggregate.IsOrderedSet(call.Name) {
				refuse(runLocally, "the window function %s", call.Name)
			}
			clause += " " + frame(call.Frame, in.columns)
		}
		clause += ")"
		if window != "" && window != clause {
			refuseSecondFrame()
		}
		v := overCall(call, in.columns, clause)
		v.framed = true
		window, values[c.ID] = clause, v
	}
	return g.step(values, "FROM "+in.name)
}

func frame(f plan.Frame, in scope) string {
	unit, start := map[string]string{"rows": "ROWS", "range": "RANGE"}[f.Unit], ""
	switch {
	case unit == "" || f.Exclude != "" || f.End != plan.Bound{}:
	case f.Start.Unbounded:
		start = "UNBOUNDED"
	case f.Start.Offset < 0:
		start = fmt.Sprint(-f.Start.Offset)
	case f.Start.Value != nil && in[*f.Start.Value].earlier > 0:
		start = interval(in[*f.Start.Value].earlier)
	}
	if start == "" {
		refuse(runLocally, "a frame other than ROWS or RANGE BETWEEN … PRECEDING AND CURRENT ROW")
	}
	return unit + " BETWEEN " + start + " PRECEDING AND CURRENT ROW"
}

func overCall(c plan.OverCall, in scope, window string) value {
	switch {
	case c.Name == "lag" && len(c.Args) == 1 && !c.IgnoreNulls:
		return in[c.Args[0]].as("LAG(%s)%s", in[c.Args[0]].sql, window)
	case c.Name == "lag":
		refuse(runLocally, "lag with an offset or IGNORE NULLS")
	}
	return aggregateCall(c.Call, in, "", window)
}

// folding spells the calls of Flink's aggregates of which one of ours is made.
type folding struct {
	distinct bool
	// filter is a condition, and window an OVER clause. Both may be empty.
	filter, window string
}

// aggregateCall spells a call whose argument's name follows a qualifier, which may be empty.
func aggregateCall(c aggregate.Call, in scope, qualifier, window string) value {
	if len(c.Args) > 1 || len(c.OrderBy)+len(c.Direct) > 0 {
		refuse(runLocally, "the aggregate %s with an order or several arguments", c.Name)
	}
	f := folding{distinct: c.Distinct, window: window}
	if c.Filter != nil {
		f.filter = in[*c.Filter].sql
	}
	if len(c.Args) == 0 {
		return f.count(value{sql: "*"})
	}
	arg := in[c.Args[0]].as("%s%s", qualifier, in[c.Args[0]].sql)
	spread, isSpread := spreads[c.Name]
	switch {
	case c.Name == "count":
		return f.count(arg)
	case c.Name == "min", c.Name == "bool_and", c.Name == "every":
		return f.extreme("MIN", arg)
	case c.Name == "max", c.Name == "bool_or":
		return f.extreme("MAX", arg)
	case !arg.kind.IsNumber():
	case c.Name == "sum":
		return f.sum(arg, c.Type)
	case c.Name == "avg":
		return f.mean(arg)
	case isSpread && arg.exact() && !c.Distinct:
		x := arg
		if x.kind.IsInteger() {
			x = decimal(x.precision, 0)
			x.sql = x.cast(arg.sql)
		}
		sum, squares := f.sum(x, c.Type), f.sum(numeric("*", x, x), c.Type)
		return anyNumeric.as("pg_spread(%s, %s, %s, %s)", sum.text(), squares.text(), f.count(arg).sql, spread)
	}
	refuse(runLocally, "the aggregate %s(%s)", c.Name, arg.kind)
	return value{}
}

// spreads says of each variance whether it is a sample's, and whether its root is taken.
var spreads = map[string]string{
	"var_pop": "FALSE, FALSE", "var_samp": "TRUE, FALSE", "variance": "TRUE, FALSE",
	"stddev_pop": "FALSE, TRUE", "stddev_samp": "TRUE, TRUE", "stddev": "TRUE, TRUE",
}

func (f folding) call(function, operand string) string {
	filter := ""
	switch {
	case f.filter == "":
	case f.window == "":
		filter = " FILTER (WHERE " + f.filter + ")"
	case operand == "*":
		operand = "1"
		fallthrough
	default: // Flink has no FILTER with OVER.
		operand = "CASE WHEN " + f.filter + " THEN " + operand + " END"
	}
	if f.distinct {
		operand = "DISTINCT " + operand
	}
	return function + "(" + operand + ")" + filter + f.window
}

var bigint = typed("", changelog.Int8.Type())

func (f folding) count(arg value) value {
	if f.distinct {
		arg.sql = arg.comparable()
	}
	return bigint.as("%s", f.call("COUNT", arg.sql))
}

func (f folding) extreme(function string, arg value) value {
	switch {
	case arg.loose:
		return arg.as("pg_split_part(%s, ' ', 2)", f.call(function, arg.comparable()+" || ' ' || "+arg.sql))
	case arg.kind.IsFloat():
		return arg.as("pg_key_float(%s)", f.call(function, arg.comparable()))
	}
	return arg.as("%s", f.call(function, arg.comparable()))
}

// sum is exact. That of floats is rounded once, to the given type.
func (f folding) sum(arg value, float changelog.Type) value {
	total := anyNumeric
	switch {
	case arg.kind.IsFloat():
		return typed(fmt.Sprintf("pg_parse_float(%s, '%s')", f.call("pg_sum", "pg_exact("+arg.sql+")"), float.Kind), float)
	case arg.kind < changelog.Int8:
		total = bigint
	case arg.loose && f.distinct:
		refuse(declareDigits, "sum or avg with DISTINCT of a numeric of any size")
	case !arg.loose && (arg.precision <= maxDigits-10 || arg.total):
		// Ten more digits than the widest value has are room for ten billion of those.
		total = decimal(maxDigits-arg.scale, arg.scale)
		total.total = true
	}
	if total.padded = arg.padded; total.loose {
		return total.as("%s", f.call("pg_sum", arg.text()))
	}
	return total.as("%s", f.call("SUM", total.cast(arg.sql)))
}

func (f folding) mean(arg value) value {
	sum, count := f.sum(arg, changelog.Float8.Type()), f.count(arg)
	if arg.kind.IsFloat() {
		return sum.as("pg_float('/', %s, %s, '%s')", sum.sql, sum.cast(count.sql), sum.kind)
	}
	mean := numeric("/", sum, count)
	mean.bounded, mean.precision = !arg.loose || arg.bounded, arg.whole()
	return mean
}
