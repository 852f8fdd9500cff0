package function

import "streamsql/internal/sqlerr"

var (
	errSeveralRows = sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
	errPercentage  = sqlerr.New(sqlerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
)

func init() {
	register("Checks in plans", func(f *family) {
		f.add("at_most_one_row", "True for a count of 0 or 1, and otherwise an error. Plans check scalar subqueries with it.",
			try1(tInt8, tBool, func(count int64) (bool, *sqlerr.Error) {
				if count > 1 {
					return false, errSeveralRows
				}
				return true, nil
			}))
		f.add("sample_fraction", "A percentage from 0 to 100 as a fraction, and otherwise an error. Plans check TABLESAMPLE with it.",
			try1(tFloat8, tFloat8, func(percent float64) (float64, *sqlerr.Error) {
				if percent >= 0 && percent <= 100 {
					return percent / 100, nil
				}
				return 0, errPercentage
			}))
		f.add("checked_fraction", "A number from 0 to 1, and otherwise an error. Plans check a percentile's computed fraction with it.",
			try1(tFloat8, tFloat8, func(fraction float64) (float64, *sqlerr.Error) {
				if fraction >= 0 && fraction <= 1 {
					return fraction, nil
				}
				return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
			}))
		f.add("checked_limit", "A count that is not negative, and otherwise an error. Plans check a computed LIMIT with it.",
			notNegative(sqlerr.New(sqlerr.InvalidRowCountInLimit, "LIMIT must not be negative")))
		f.add("checked_offset", "The same as checked_limit, for OFFSET.",
			notNegative(sqlerr.New(sqlerr.InvalidRowCountInOffset, "OFFSET must not be negative")))
	})
}

func notNegative(err *sqlerr.Error) body {
	return try1(tInt8, tInt8, func(count int64) (int64, *sqlerr.Error) {
		if count < 0 {
			return 0, err
		}
		return count, nil
	})
}
