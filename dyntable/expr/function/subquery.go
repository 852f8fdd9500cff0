package function

import "streamsql/internal/sqlerr"

var errSeveralRows = sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

func init() {
	register("Comparisons", func(f *family) {
		f.add("at_most_one_row", "True for a count of 0 or 1, and otherwise an error. Plans check scalar subqueries with it.",
			try1(tInt8, tBool, func(count int64) (bool, *sqlerr.Error) {
				if count > 1 {
					return false, errSeveralRows
				}
				return true, nil
			}))
	})
}
