package aggregate

import (
	"slices"
	"strings"

	"streamsql/changelog"
)

// declaration is one aggregate function.
type declaration struct {
	name string
	// usage is what follows the name in the reference.
	usage, doc string
	// resolve picks the form that takes the given arguments.
	resolve   resolver
	implement implementation
	folds     folding
	// ignoresCopies says that DISTINCT changes nothing.
	ignoresCopies bool
	// exactly names the function that, with DISTINCT, stands in where rows are retracted.
	exactly string
}

const (
	ofValue  = "(value)"
	inGroup  = " WITHIN GROUP (ORDER BY value)"
	fraction = "(fraction | fractions[])" + inGroup
	supposed = "(constant)" + inGroup
)

// exact declares a function of one value that retracts by arithmetic.
func exact(name string, resolve resolver, implement implementation, doc string) declaration {
	return declaration{name: name, usage: ofValue, doc: doc, resolve: resolve, implement: implement, folds: evenRetracting}
}

// selecting declares a function that returns one of its values, whatever their order.
func selecting(name string, resolve resolver, implement implementation, doc string) declaration {
	d := exact(name, resolve, implement, doc).ignoringCopies()
	d.folds = whenAppendOnly
	return d
}

// paired declares a statistic of pairs in which neither value is NULL.
func paired(name string, s statistic, doc string) declaration {
	return exact(name, pairTo(changelog.Float8), regressing(s), doc).usedAs("(y, x)")
}

// listed declares a function that depends on the order of its rows.
func listed(name, usage string, resolve resolver, implement implementation, doc string) declaration {
	return declaration{name: name, usage: usage, doc: doc, resolve: resolve, implement: implement}
}

func (d declaration) ignoringCopies() declaration {
	d.ignoresCopies = true
	return d
}

func (d declaration) usedAs(usage string) declaration {
	d.usage = usage
	return d
}

var declarations = append([]declaration{
	exact("count", countForms, counting, "The number of rows, or of values that are not NULL.").usedAs("(* | value)"),
	exact("sum", sumForms, summing, "The sum of the values. That of floats is rounded only once."),
	exact("avg", avgForms, averaging, "The mean of the values."),
	selecting("min", extremeForms, extreme(least), "The least value."),
	selecting("max", extremeForms, extreme(greatest), "The greatest value."),
	selecting("any_value", pickForms, positional(earliest), "One of the values that are not NULL."),

	exact("bool_and", boolForms, bitwise(allSet), "Whether all of the values are true.").ignoringCopies(),
	exact("every", boolForms, bitwise(allSet), "The same as bool_and.").ignoringCopies(),
	exact("bool_or", boolForms, bitwise(anySet), "Whether any value is true.").ignoringCopies(),
	exact("bit_and", bitForms, bitwise(allSet), "The bits that are set in every value.").ignoringCopies(),
	exact("bit_or", bitForms, bitwise(anySet), "The bits that are set in any value.").ignoringCopies(),
	exact("bit_xor", bitForms, bitwise(oddSet), "The bits that are set in an odd number of values."),

	exact("stddev", spreadForms, spreading(spread{sample: true, root: true}), "The same as stddev_samp."),
	exact("stddev_samp", spreadForms, spreading(spread{sample: true, root: true}), "The standard deviation of a sample."),
	exact("stddev_pop", spreadForms, spreading(spread{root: true}), "The standard deviation of a population."),
	exact("variance", spreadForms, spreading(spread{sample: true}), "The same as var_samp."),
	exact("var_samp", spreadForms, spreading(spread{sample: true}), "The variance of a sample."),
	exact("var_pop", spreadForms, spreading(spread{}), "The variance of a population."),

	paired("covar_samp", spread{sample: true}.statistic((*summary).sxy), "The covariance of a sample."),
	paired("covar_pop", spread{}.statistic((*summary).sxy), "The covariance of a population."),
	paired("corr", (*summary).correlation, "The correlation coefficient."),
	exact("regr_count", pairTo(changelog.Int8), counting, "The number of rows in which neither y nor x is NULL.").usedAs("(y, x)"),
	paired("regr_avgx", always((*summary).meanX), "The mean of x."),
	paired("regr_avgy", always((*summary).meanY), "The mean of y."),
	paired("regr_sxx", always((*summary).sxx), "The sum of the squared deviations of x."),
	paired("regr_syy", always((*summary).syy), "The sum of the squared deviations of y."),
	paired("regr_sxy", always((*summary).sxy), "The sum of the products of the deviations of y and x."),
	paired("regr_slope", (*summary).slope, "The slope of the least-squares line."),
	paired("regr_intercept", (*summary).intercept, "Where the least-squares line crosses the y axis."),
	paired("regr_r2", (*summary).determination, "The square of the correlation coefficient."),

	listed("first_value", ofValue, pickForms, positional(earliest),
		"The first value that is not NULL, by ORDER BY or else as an append-only input arrives."),
	listed("last_value", ofValue, pickForms, positional(latest),
		"The last value that is not NULL, by ORDER BY or else as an append-only input arrives."),
	listed("string_agg", "(value, delimiter)", stringForms, joining, "The values joined, each but the first after its delimiter."),
	listed("listagg", "(value [, delimiter])", listForms, listing, "The values joined by a delimiter, which is a comma unless given."),
	listed("array_agg", ofValue, arrayForms, arraying, "An array of the values, with NULLs. Arrays, which must be of one shape, become its rows."),
	listed("collect", ofValue, multisetForms, tallying, "A map from each value that is not NULL to the number of its copies."),

	listed("percentile_cont", fraction, continuousForms, interpolating,
		"The value at a fraction of the order, interpolated. Flink's `percentile(value, fraction)` is the same."),
	listed("percentile_disc", fraction, discreteForms, locating, "The first value at or past a fraction of the order."),
	listed("mode", "()"+inGroup, pickForms, mostFrequent, "The most frequent value, and the first in order among equals."),
	listed("rank", supposed, hypotheticalTo(changelog.Int8), supposing(rankOf), "The rank that a further row would have."),
	listed("dense_rank", supposed, hypotheticalTo(changelog.Int8), supposing(denseRankOf), "The dense_rank that a further row would have."),
	listed("percent_rank", supposed, hypotheticalTo(changelog.Float8), supposing(percentRankOf), "The percent_rank that a further row would have."),
	listed("cume_dist", supposed, hypotheticalTo(changelog.Float8), supposing(cumeDistOf), "The cume_dist that a further row would have."),

	{
		name: "approx_count_distinct", usage: ofValue, resolve: anyTo(1, changelog.Int8), implement: sketching,
		folds: whenAppendOnly, ignoresCopies: true, exactly: "count",
		doc: "The number of distinct values. Past 2,048 over an append-only input, it is an estimate with a standard error of 0.8%.",
	},
}, jsonDeclarations()...)

func jsonDeclarations() (list []declaration) {
	for _, kind := range []changelog.Kind{changelog.JSON, changelog.JSONB} {
		array := func(suffix string, rules jsonRules, doc string) declaration {
			return listed(kind.String()+"_agg"+suffix, ofValue, anyTo(1, kind), rules.array, "A "+kind.String()+" array of the values, "+doc)
		}
		object := func(suffix string, rules jsonRules, doc string) declaration {
			return listed(kind.String()+"_object_agg"+suffix, "(key, value)", anyTo(2, kind), rules.object,
				"A "+kind.String()+" object of the keys and values, "+doc)
		}
		list = append(list,
			array("", jsonRules{}, "with NULLs."), array("_strict", jsonRules{strict: true}, "without NULLs."),
			object("", jsonRules{}, "with NULLs."), object("_strict", jsonRules{strict: true}, "without NULLs."),
			object("_unique", jsonRules{unique: true}, "with NULLs. A repeated key is an error."),
			object("_unique_strict", jsonRules{strict: true, unique: true}, "without NULLs. A repeated key is an error."))
	}
	return list
}

func find(name string) *declaration {
	if i := slices.IndexFunc(declarations, func(d declaration) bool { return d.name == name }); i >= 0 {
		return &declarations[i]
	}
	return nil
}

// Exists reports whether name is an aggregate function.
func Exists(name string) bool { return find(name) != nil }

// IsOrderedSet reports whether name is an aggregate function that needs WITHIN GROUP.
func IsOrderedSet(name string) bool {
	d := find(name)
	return d != nil && strings.HasSuffix(d.usage, inGroup)
}

// Entry describes one function for the reference.
type Entry struct {
	Name string
	// Usage is how a call is written, such as "corr(y, x)".
	Usage string
	Doc   string
}

// Reference lists the aggregate functions, family by family.
func Reference() []Entry {
	entries := make([]Entry, len(declarations))
	for i, d := range declarations {
		entries[i] = Entry{Name: d.name, Usage: d.name + d.usage, Doc: d.doc}
	}
	return entries
}
