package query

import (
	"bytes"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/dyntable/table"
)

// keyRanges computes a scan's ranges, in order and with no overlap. It returns nil for none.
func keyRanges(ranges []plan.Range, env *expr.Env) ([]table.Range, error) {
	if ranges == nil {
		return nil, nil
	}
	keys := make([]table.Range, 0, len(ranges))
	for _, r := range ranges {
		var err error
		null := false
		extend := func(key []byte, e *expr.Expr) []byte {
			if e == nil || err != nil {
				return key
			}
			var v *changelog.Vector
			if v, err = expr.Value(e, env); err != nil {
				return key
			}
			null = null || v.IsNull(0)
			return changelog.AppendSortKey(key, v, 0, false, false)
		}
		var prefix []byte
		for _, e := range r.Equal {
			prefix = extend(prefix, e)
		}
		keys = append(keys, table.Range{From: extend(slices.Clone(prefix), r.Low), To: state.After(extend(prefix, r.High))})
		if err != nil {
			return nil, err
		}
		if null { // No comparison with it holds.
			keys = keys[:len(keys)-1]
		}
	}
	// Parameters can make ranges meet that were apart when planned.
	slices.SortFunc(keys, func(a, b table.Range) int { return bytes.Compare(a.From, b.From) })
	merged := keys[:0]
	for _, r := range keys {
		switch last := len(merged) - 1; {
		case last < 0 || merged[last].To != nil && bytes.Compare(merged[last].To, r.From) < 0:
			merged = append(merged, r)
		case merged[last].To != nil && (r.To == nil || bytes.Compare(r.To, merged[last].To) > 0):
			merged[last].To = r.To
		}
	}
	return merged, nil
}
