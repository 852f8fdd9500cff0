package dml

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/planner/bind"
)

// projector computes a row from each of some, and fails if any cannot be computed. The result is lent until the next call.
type projector func(*changelog.Batch) (*changelog.Batch, error)

// compile returns nil if there is nothing to compute.
func compile(env *expr.Env, exprs ...*expr.Expr) (projector, error) {
	if len(exprs) == 0 || exprs[0] == nil {
		return nil, nil
	}
	e, err := expr.Compile(exprs, env)
	return func(b *changelog.Batch) (*changelog.Batch, error) {
		cols, failed := e.Eval(b)
		if len(failed) > 0 {
			return nil, failed[0].Err
		}
		return &changelog.Batch{Cols: cols, Weights: b.Weights}, nil
	}, err
}

// project returns nil for nil.
func (s *statement) project(p *bind.Projection) (projector, error) {
	switch {
	case p == nil:
		return nil, nil
	case p.Query == nil:
		return compile(s.env, p.Exprs...)
	}
	return func(b *changelog.Batch) (results *changelog.Batch, _ error) {
		numbers := changelog.NewVector(changelog.Int8.Type())
		for i := range b.Len() {
			numbers.AppendInt(int64(i))
		}
		s.supplied[p.Input] = &changelog.Batch{Cols: append(slices.Clip(b.Cols), numbers), Weights: slices.Repeat([]int64{1}, b.Len())}
		results = &changelog.Batch{}
		for _, c := range p.Query.Columns {
			results.Cols = append(results.Cols, changelog.NewVector(c.Type))
		}
		err := s.read(p.Query, func(part *changelog.Batch) error {
			appendAll(results, singly(part))
			return nil
		})
		results.Weights = b.Weights
		return results, err
	}, nil
}

func typesOf(r *catalog.Relation) []changelog.Type {
	types := make([]changelog.Type, len(r.Columns))
	for i, c := range r.Columns {
		types[i] = c.Type
	}
	return types
}

func appendAll(to, from *changelog.Batch) {
	for c, v := range to.Cols {
		v.AppendAll(from.Cols[c])
	}
	to.Weights = append(to.Weights, from.Weights...)
}

// pick returns some rows of b, which may be nil.
func pick(b *changelog.Batch, rows []int32) *changelog.Batch {
	if b == nil {
		return nil
	}
	picked := changelog.NewBatch(b.Types())
	for c, v := range picked.Cols {
		v.AppendRows(b.Cols[c], rows)
	}
	for _, i := range rows {
		picked.EndRow(b.Weights[i])
	}
	return picked
}

// beside returns the columns of two batches of the same length, with the weights of the first.
func beside(left, right *changelog.Batch) *changelog.Batch {
	return &changelog.Batch{Cols: slices.Concat(left.Cols, right.Cols), Weights: left.Weights}
}

// singly returns b with a row for each copy.
func singly(b *changelog.Batch) *changelog.Batch {
	if !slices.ContainsFunc(b.Weights, func(weight int64) bool { return weight != 1 }) {
		return b
	}
	each := changelog.NewBatch(b.Types())
	for i, copies := range b.Weights {
		for range copies {
			each.AppendFrom(b, i, 1)
		}
	}
	return each
}

// passing returns the rows of b for which a condition is true.
func passing(condition projector, b *changelog.Batch) (rows []int32, _ error) {
	verdicts, err := condition(b)
	for i := 0; err == nil && i < b.Len(); i++ {
		if verdicts.Cols[0].IsTrue(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows, err
}
