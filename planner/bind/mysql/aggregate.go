package mysql

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/guard"
)

// Group is a call of an aggregate or window function.
type Group struct {
	Name string
	Args []*expr.Expr
	// DistinctInOrder says that both DISTINCT and ORDER BY were written.
	DistinctInOrder bool
	// Native binds a native function, with the call's DISTINCT, ORDER BY and OVER.
	Native func(name string, args ...*expr.Expr) *expr.Expr
}

var spreads = map[string]string{
	"std": "stddev_pop", "stddev": "stddev_pop", "stddev_pop": "stddev_pop", "stddev_samp": "stddev_samp",
	"variance": "var_pop", "var_pop": "var_pop", "var_samp": "var_samp",
}

// IsAggregate reports whether a name is that of an aggregate that [Group.Lower] takes.
func IsAggregate(name string) bool {
	return spreads[name] != "" || slices.Contains([]string{"count", "sum", "avg", "min", "max", "any_value", "group_concat"}, name)
}

// Lower returns the expression for the call.
func (g Group) Lower() (*expr.Expr, error) { return guard.Attempt(g.lower) }

func (g Group) lower() *expr.Expr {
	switch g.Name {
	case "count", "row_number", "rank", "dense_rank", "percent_rank", "cume_dist":
		return g.Native(g.Name, g.Args...)
	case "group_concat":
		return g.concat()
	}
	if len(g.Args) == 0 {
		refuse("Check the arguments.", "%s without arguments", strings.ToUpper(g.Name))
	}
	first, rest := Shown(g.Args[0]), g.Args[1:]
	switch g.Name {
	case "sum":
		return g.sum()
	case "avg":
		if classOf(toNumber(first).Type) == approximate {
			return g.Native("avg", toDouble(first))
		}
		return divide(g.sum(), g.Native("count", unrounded(toNumber(first))))
	case "ntile":
		return g.Native(g.Name, toCount(first))
	case "min", "max", "any_value", "first_value", "last_value", "nth_value", "lag", "lead":
		args, scale := append([]*expr.Expr{first}, rest...), scaleOf(first)
		if len(rest) > 0 {
			args[1] = toCount(rest[0])
		}
		if len(rest) > 1 {
			var pair []*expr.Expr
			pair, scale = unified([]*expr.Expr{first, Shown(rest[1])})
			args[0], args[2] = pair[0], pair[1]
		}
		result := g.Native(g.Name, args...)
		if kind := result.Type.Kind; (kind.IsTimestamp() || kind == changelog.Time) && len(rest) < 2 && fractionOf(first) > 0 {
			return castTo(result, kind, fractionOf(first), 0)
		}
		return scaled(result, scale)
	}
	if spreads[g.Name] == "" {
		refuseFunction(g.Name)
	}
	return g.Native(spreads[g.Name], toDouble(first))
}

func (g Group) sum() *expr.Expr {
	value := toNumber(g.Args[0])
	return scaled(g.Native("sum", unrounded(value)), scaleOf(value))
}

// concat's last argument is the separator.
func (g Group) concat() *expr.Expr {
	values, separator := g.Args[:len(g.Args)-1], toText(g.Args[len(g.Args)-1])
	// DISTINCT can be ordered only by what it compares, so that must not become text first.
	if value := Shown(values[0]); g.DistinctInOrder && (len(values) > 1 || value.Type.Kind != changelog.Text) {
		kind := value.Type.Kind
		writtenAlike := classOf(value.Type) <= exact || kind.IsText() || kind == changelog.Date || kind == changelog.Timestamp && fractionOf(value) == 0
		if len(values) > 1 || !writtenAlike {
			refuse("Remove the duplicates in a subquery.", "GROUP_CONCAT of these values with both DISTINCT and ORDER BY")
		}
		return call("array_to_string", g.Native("array_agg", value), separator)
	}
	return g.Native("string_agg", concat(values), separator)
}
