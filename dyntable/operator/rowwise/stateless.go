package rowwise

import (
	"slices"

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

type project struct {
	operator.Subset
	exprs  expr.Evaluator
	result changelog.Batch
}

// picker is a projection that computes nothing.
type picker struct {
	out    operator.Output
	exprs  []*expr.Expr
	result changelog.Batch
}

func (p *picker) Push(_ int, b *changelog.Batch) error {
	for i, e := range p.exprs {
		p.result.Cols[i] = b.Cols[e.Index]
	}
	p.result.Weights, p.result.Marks = b.Weights, b.Marks
	return p.out.Emit(&p.result)
}

// NewProject returns the operator of a [plan.Project].
func NewProject(c *operator.Context) (operator.Operator, error) {
	if exprs := c.Node.Project.Exprs; !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Op != expr.OpColumn }) {
		return &picker{out: c.Out, exprs: exprs, result: changelog.Batch{Cols: make([]*changelog.Vector, len(exprs))}}, nil
	}
	exprs, err := expr.Compile(c.Node.Project.Exprs, c.Env)
	p := &project{Subset: operator.NewSubset(c), exprs: exprs}
	if c.OneOff && slices.ContainsFunc(c.Node.Project.Exprs, func(e *expr.Expr) bool { return expr.VolatilityOf(e) == expr.Volatile }) {
		return eachCopy{p}, err
	}
	return p, err
}

// eachCopy gives every copy of a row a value of its own from a volatile function.
type eachCopy struct{ *project }

func (e eachCopy) Push(_ int, b *changelog.Batch) error {
	if !slices.ContainsFunc(b.Weights, func(weight int64) bool { return weight > 1 }) {
		return e.project.Push(0, b)
	}
	single := changelog.NewBatch(b.Types())
	var rows []int32
	flush := func() error {
		single.Gather(b, rows)
		for i, weight := range single.Weights {
			single.Weights[i] = min(weight, 1)
		}
		rows = rows[:0]
		return e.project.Push(0, single)
	}
	for i, weight := range b.Weights {
		for range max(weight, 1) {
			if len(rows) == changelog.BatchRows {
				if err := flush(); err != nil {
					return err
				}
			}
			rows = append(rows, int32(i))
		}
	}
	return flush()
}

func (p *project) Push(_ int, b *changelog.Batch) error {
	values, failed := p.exprs.Eval(b)
	p.result = changelog.Batch{Cols: values, Weights: b.Weights, Marks: b.Marks}
	if len(failed) == 0 {
		return p.Out.Emit(&p.result)
	}
	reportFailed(p.Out, b, failed)
	p.Rows = operator.WithoutFailed(changelog.Sequence(p.Rows, b.Len()), failed)
	return p.Emit(&p.result)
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
