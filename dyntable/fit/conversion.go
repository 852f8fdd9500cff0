package fit

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/feed"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/operator/group"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Conversion makes the rows of a replaced view those of its new query, while its job keeps its state.
//
// It is stored in the checkpoint that the successor inherits, and carried out whenever that is
// loaded. The first step logs the difference for readers, and the next checkpoint has the new rows.
type Conversion struct {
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

// View is what decides whether the rows of a job's view can be converted.
type View struct {
	// Was and Is are its definitions, or nil if the job has none.
	Was, Is *catalog.Relation
	Condition
}

// Condition is that of a job at a checkpoint.
type Condition struct {
	// Whole says that its view lacks no row for an error, and Resident that all of its state is in memory.
	Whole, Resident bool
}

// convert finds how the view goes on from an old output to a new one that differs, or else returns why it cannot.
func (f *Fit) convert(view View, old, fresh plan.Output) (misfit string) {
	before, after := f.old.Nodes[old.Node], f.fresh.Nodes[fresh.Node]
	was, is := outlineOf(f.old, old.Node), outlineOf(f.fresh, fresh.Node)
	d, related := derivation{columns: make([]*expr.Expr, len(after.Columns))}, f.Nodes[is.base] == was.base
	if related {
		d = derive(was, is)
	}
	switch base := f.old.Nodes[was.base]; {
	case d.whole && view.Whole:
		f.needsWhole = true
	case related && group.CanRestate(base) && view.Resident:
		f.Conversion, f.base = &Conversion{From: view.Was, Steps: is.steps, Base: base, Former: was.steps, Differs: true}, was.base
		return ""
	case !f.Lenient || !before.AppendOnly || !after.AppendOnly:
		return "Its new rows cannot be computed from those that it has."
	}
	for i := range d.columns {
		c := view.Is.Columns[i]
		switch at := slices.IndexFunc(view.Was.Columns, func(o catalog.Column) bool { return !o.Dropped && o.Name == c.Name && o.Type.Equal(c.Type) }); {
		case d.columns[i] != nil:
		case at >= 0:
			d.columns[i] = expr.Column(at, c.Type)
		case view.Is.Keyed && slices.Contains(view.Is.Key, i):
			return "Its new key cannot be computed from the rows that it has."
		default:
			d.columns[i], f.blank = expr.Null(c.Type), append(f.blank, c.Name)
		}
	}
	f.Conversion = &Conversion{From: view.Was, Steps: d.steps(before.Columns, after.Columns), Differs: !d.onlyAdds(len(before.Columns))}
	return ""
}

// Run returns a view's new rows, given its old ones and the job's state. The errors that come and go are put in faults.
func (c *Conversion) Run(rows []*changelog.Batch, shards []*state.Shard, env *expr.Env, faults *feed.Faults) (_ []*changelog.Batch, err error) {
	if c.Base != nil {
		if rows, err = c.restate(shards); err != nil {
			return nil, err
		}
		if _, err := runSteps(c.Former, changelog.Negated(rows), env, faults); err != nil {
			return nil, err
		}
	}
	return runSteps(c.Steps, rows, env, faults)
}

func (c *Conversion) restate(shards []*state.Shard) ([]*changelog.Batch, error) {
	out := &gathering{faults: &feed.Faults{}} // The view has the base's own errors already.
	for _, shard := range shards {
		if err := group.Restate(&operator.Context{Node: c.Base, State: shard.Scope(c.Scope), Out: out}); err != nil {
			return nil, err
		}
	}
	return out.rows, nil
}

// runSteps passes rows through some filters and projections.
func runSteps(steps []*plan.Node, rows []*changelog.Batch, env *expr.Env, faults *feed.Faults) ([]*changelog.Batch, error) {
	for _, n := range steps {
		out := &gathering{faults: faults}
		step, err := factory.New(&operator.Context{Node: n, Env: env, Out: out})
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
