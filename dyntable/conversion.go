package dyntable

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// conversion makes the rows of a replaced view those of its new query, while its job keeps its state.
//
// It is stored in the checkpoint that the successor inherits, and carried out whenever that is
// loaded. The first step logs the difference for readers, and the next checkpoint has the new rows.
type conversion struct {
	// From is the view as it was defined.
	From *catalog.Relation
	// Steps compute the new rows from the old or, if Base is set, from those that it has in Scope.
	Steps []*plan.Node `json:",omitempty"`
	Base  *plan.Node   `json:",omitempty"`
	Scope int          `json:",omitempty"`
	// Former are the steps that followed Base. The errors that they gave are taken back.
	Former []*plan.Node `json:",omitempty"`
	// Differs says that rows come, go or change, other than by gaining columns.
	Differs bool `json:",omitempty"`
}

// viewFacts is what decides whether a view's rows can be converted.
type viewFacts struct {
	was, is *catalog.Relation
	// whole says that no row is missing for an error, and resident that all of the job's state is in memory.
	whole, resident bool
}

// convert finds how the view goes on from an old output to a new one that differs, or else returns why it cannot.
func (f *fit) convert(view viewFacts, old, fresh plan.Output) (misfit string) {
	before, after := f.old.Nodes[old.Node], f.fresh.Nodes[fresh.Node]
	was, is := outlineOf(f.old, old.Node), outlineOf(f.fresh, fresh.Node)
	d, related := derivation{columns: make([]*expr.Expr, len(after.Columns))}, f.nodes[is.base] == was.base
	if related {
		d = derive(was, is)
	}
	switch base := f.old.Nodes[was.base]; {
	case d.whole && view.whole:
		f.needsWhole = true
	case related && operator.CanRestate(base) && view.resident:
		f.conversion, f.base = &conversion{From: view.was, Steps: is.steps, Base: base, Former: was.steps, Differs: true}, was.base
		return ""
	case !f.lenient || !before.AppendOnly || !after.AppendOnly:
		return "Its new rows cannot be computed from those that it has."
	}
	for i := range d.columns {
		c := view.is.Columns[i]
		switch at := slices.IndexFunc(view.was.Columns, func(o catalog.Column) bool { return !o.Dropped && o.Name == c.Name && o.Type.Equal(c.Type) }); {
		case d.columns[i] != nil:
		case at >= 0:
			d.columns[i] = expr.Column(at, c.Type)
		case view.is.Keyed && slices.Contains(view.is.Key, i):
			return "Its new key cannot be computed from the rows that it has."
		default:
			d.columns[i], f.blank = expr.Null(c.Type), append(f.blank, c.Name)
		}
	}
	f.conversion = &conversion{From: view.was, Steps: d.steps(before.Columns, after.Columns), Differs: !d.onlyAdds(len(before.Columns))}
	return ""
}

// convert carries out the conversions of the checkpoint that was loaded, on the view as that has it.
func (r *run) convert(v *viewOutput, definition *catalog.Relation) (err error) {
	rows := allRows(v.rows)
	former, differs := negated(rows), false
	for _, c := range r.saved.Conversions {
		if differs = differs || c.Differs; c.Base != nil {
			if rows, err = r.restate(c); err != nil {
				return err
			}
			if _, err := r.runSteps(c.Former, negated(rows)); err != nil {
				return err
			}
		}
		if rows, err = r.runSteps(c.Steps, rows); err != nil {
			return err
		}
	}
	if err := v.rows.Reset(definition); err != nil {
		return err
	}
	for _, b := range rows {
		v.rows.Apply(b, false)
	}
	if differs {
		v.batches, v.former = slices.Concat(former, rows), former
		v.restated = len(v.batches)
	}
	return nil
}

// negated returns the retraction of some rows, which shares their values.
func negated(rows []*changelog.Batch) (retraction []*changelog.Batch) {
	for _, b := range rows {
		weights := make([]int64, b.Len())
		for i, weight := range b.Weights {
			weights[i] = -weight
		}
		retraction = append(retraction, &changelog.Batch{Cols: b.Cols, Weights: weights})
	}
	return retraction
}

func (r *run) restate(c *conversion) ([]*changelog.Batch, error) {
	out := &gathering{faults: &feed.Faults{}} // The view has the base's own errors already.
	for _, shard := range r.space.Shards {
		if err := operator.Restate(&operator.Context{Node: c.Base, State: shard.Scope(c.Scope), Out: out}); err != nil {
			return nil, err
		}
	}
	return out.rows, nil
}

// runSteps passes rows through some filters and projections. Their errors count as those of the first step.
func (r *run) runSteps(steps []*plan.Node, rows []*changelog.Batch) ([]*changelog.Batch, error) {
	for _, n := range steps {
		out := &gathering{faults: &r.faults}
		step, err := operator.New(&operator.Context{Node: n, Env: &r.env, Out: out})
		for i := 0; i < len(rows) && err == nil; i++ {
			err = step.Push(0, rows[i])
		}
		if rows = out.rows; err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// gathering is the output of an operator that knows nothing of time.
type gathering struct {
	faults *feed.Faults
	rows   []*changelog.Batch
}

func (g *gathering) Emit(b *changelog.Batch) error {
	g.rows = append(g.rows, b.Clone())
	return nil
}

func (g *gathering) Fail(err *sqlerr.Error, weight int64, cols []*changelog.Vector, row int) {
	g.faults.Fail(err, weight, cols, row)
}

func (*gathering) Late(*changelog.Batch, int) {}
func (*gathering) WakeAt(int64)               {}

// converting reports whether the first step has yet to publish a conversion. Until then no checkpoint may be taken.
func (r *run) converting() bool { return len(r.saved.Conversions) > 0 && r.Rounds == 0 }
