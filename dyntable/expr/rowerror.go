package expr

import (
	"cmp"
	"slices"

	"streamsql/internal/sqlerr"
)

// errorAt returns a row's error from an ordered list, or nil.
func errorAt(errs []RowError, row int32) *sqlerr.Error {
	i, found := slices.BinarySearchFunc(errs, row, func(e RowError, row int32) int { return cmp.Compare(e.Row, row) })
	if !found {
		return nil
	}
	return errs[i].Err
}

// tidyErrors orders errors by row, and keeps the first of each row.
func tidyErrors(errs []RowError) []RowError {
	if len(errs) < 2 {
		return errs
	}
	slices.SortStableFunc(errs, func(a, b RowError) int { return cmp.Compare(a.Row, b.Row) })
	return slices.CompactFunc(errs, func(a, b RowError) bool { return a.Row == b.Row })
}
