package rowwise

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
)

func reportFailed(out operator.Output, b *changelog.Batch, failed []expr.RowError) {
	for _, f := range failed {
		out.Fail(f.Err, b.Weights[f.Row], b.Cols, int(f.Row))
	}
}

type filter struct {
	operator.Subset
	condition expr.Evaluator
}

// NewFilter returns the operator of a [plan.Filter].
func NewFilter(c *operator.Context) (operator.Operator, error) {
	condition, err := expr.Compile([]*expr.Expr{c.Node.Filter.Condition}, c.Env)
	return &filter{operator.NewSubset(c), condition}, err
}

func (f *filter) Push(_ int, b *changelog.Batch) error {
	values, failed := f.condition.Eval(b)
	reportFailed(f.Out, b, failed)
	f.Rows = operator.TrueRows(f.Rows, values[0], failed)
	return f.Emit(b)
}

type union struct{ out operator.Output }

// NewUnion returns the operator of a [plan.Union].
func NewUnion(c *operator.Context) operator.Operator { return union{c.Out} }

func (u union) Push(_ int, b *changelog.Batch) error { return u.out.Emit(b) }

type repeat struct {
	operator.Subset
	result changelog.Batch
}

// NewRepeat returns the operator of a [plan.Repeat].
func NewRepeat(c *operator.Context) operator.Operator { return &repeat{Subset: operator.NewSubset(c)} }

func (r *repeat) Push(_ int, b *changelog.Batch) error {
	last := len(b.Cols) - 1
	r.result.Cols, r.result.Weights, r.Rows = b.Cols[:last], r.result.Weights[:0], r.Rows[:0]
	for i, copies := range b.Cols[last].Words {
		r.result.EndRow(copies * b.Weights[i])
		if copies > 0 && !b.Cols[last].IsNull(i) {
			r.Rows = append(r.Rows, int32(i))
		}
	}
	return r.Emit(&r.result)
}
