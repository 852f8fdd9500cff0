package rowwise

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
)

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
	return operator.EachCopy(b, func(single *changelog.Batch) error { return e.project.Push(0, single) })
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
