package operator

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// subset emits some of the rows of a batch.
type subset struct {
	out  Output
	rows []int32
	kept *changelog.Batch
}

func newSubset(c *Context) subset {
	return subset{out: c.Out, kept: changelog.NewBatch(typesOf(c.Node))}
}

// emit passes on the rows of b that s.rows lists, in ascending order.
func (s *subset) emit(b *changelog.Batch) error {
	switch len(s.rows) {
	case 0:
		return nil
	case b.Len():
		return s.out.Emit(b)
	}
	s.kept.Gather(b, s.rows)
	return s.out.Emit(s.kept)
}

// trueRows returns the rows for which a condition is true and did not fail.
func trueRows(dst []int32, condition *changelog.Vector, failed []expr.RowError) []int32 {
	dst = slices.Grow(dst[:0], condition.Len())[:condition.Len()]
	n := 0
	for i, word := range condition.Words {
		dst[n] = int32(i)
		n += int(word & 1)
	}
	if dst = dst[:n]; len(condition.Nulls) > 0 {
		dst = slices.DeleteFunc(dst, func(row int32) bool { return condition.IsNull(int(row)) })
	}
	return withoutFailed(dst, failed)
}

func withoutFailed(rows []int32, failed []expr.RowError) []int32 {
	if len(failed) == 0 {
		return rows
	}
	return slices.DeleteFunc(rows, func(row int32) bool {
		for len(failed) > 0 && failed[0].Row < row {
			failed = failed[1:]
		}
		return len(failed) > 0 && failed[0].Row == row
	})
}

func reportFailed(out Output, b *changelog.Batch, failed []expr.RowError) {
	for _, f := range failed {
		out.Fail(f.Err, b.Weights[f.Row], b.Cols, int(f.Row))
	}
}

type filter struct {
	subset
	condition expr.Evaluator
}

func newFilter(c *Context) (Operator, error) {
	condition, err := expr.Compile([]*expr.Expr{c.Node.Filter.Condition}, c.Env)
	return &filter{newSubset(c), condition}, err
}

func (f *filter) Push(_ int, b *changelog.Batch) error {
	values, failed := f.condition.Eval(b)
	reportFailed(f.out, b, failed)
	f.rows = trueRows(f.rows, values[0], failed)
	return f.emit(b)
}

type project struct {
	subset
	exprs  expr.Evaluator
	result changelog.Batch
}

// picker is a projection that computes nothing.
type picker struct {
	out    Output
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

func newProject(c *Context) (Operator, error) {
	if exprs := c.Node.Project.Exprs; !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Op != expr.OpColumn }) {
		return &picker{out: c.Out, exprs: exprs, result: changelog.Batch{Cols: make([]*changelog.Vector, len(exprs))}}, nil
	}
	exprs, err := expr.Compile(c.Node.Project.Exprs, c.Env)
	p := &project{subset: newSubset(c), exprs: exprs}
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
		return p.out.Emit(&p.result)
	}
	reportFailed(p.out, b, failed)
	p.rows = withoutFailed(changelog.Sequence(p.rows, b.Len()), failed)
	return p.emit(&p.result)
}

type union struct{ out Output }

func (u union) Push(_ int, b *changelog.Batch) error { return u.out.Emit(b) }

type repeat struct {
	subset
	result changelog.Batch
}

func newRepeat(c *Context) Operator { return &repeat{subset: newSubset(c)} }

func (r *repeat) Push(_ int, b *changelog.Batch) error {
	last := len(b.Cols) - 1
	r.result.Cols, r.result.Weights, r.rows = b.Cols[:last], r.result.Weights[:0], r.rows[:0]
	for i, copies := range b.Cols[last].Words {
		r.result.EndRow(copies * b.Weights[i])
		if copies > 0 && !b.Cols[last].IsNull(i) {
			r.rows = append(r.rows, int32(i))
		}
	}
	return r.emit(&r.result)
}

// extender emits input rows, each any number of times, with columns added.
type extender struct {
	out    Output
	result *changelog.Batch
	// added are the new columns, to which the caller appends a value for each of rows.
	added []*changelog.Vector
	rows  []int32
}

func newExtender(c *Context) extender {
	result := changelog.NewBatch(typesOf(c.Node))
	return extender{out: c.Out, result: result, added: result.Cols[len(c.Inputs[0].Columns):]}
}

// add emits row i of b, with the values just appended to the new columns.
func (e *extender) add(b *changelog.Batch, i int) error {
	if e.rows = append(e.rows, int32(i)); len(e.rows) < 2*changelog.BatchRows {
		return nil
	}
	return e.flush(b)
}

func (e *extender) flush(b *changelog.Batch) error {
	if len(e.rows) == 0 {
		return nil
	}
	for c, col := range b.Cols {
		e.result.Cols[c].Gather(col, e.rows)
	}
	e.result.GatherWeights(b, e.rows)
	err := e.out.Emit(e.result)
	e.result.Reset()
	e.rows = e.rows[:0]
	return err
}
