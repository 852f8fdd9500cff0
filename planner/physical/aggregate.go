package physical

import (
	"cmp"
	"slices"
	"strings"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
	"streamsql/planner/scalar"
)

func (b *Builder) aggregate(n *logical.Node) (stream, error) {
	a, input := n.Aggregate, n.Inputs[0]
	if input.Window != nil {
		if s, done, err := b.fusedAggregate(n); done || err != nil {
			return s, err
		}
	}
	if w := windowBelow(input); b.Continuous && w != nil && w.Window.Kind == logical.Count {
		if containsAll(a.Keys, w.Window.PartitionBy) && slices.Contains(a.Keys, w.Window.Columns[0].ID) {
			return b.countAggregate(n, w)
		}
	}
	s, err := b.lower(input)
	if err != nil {
		return stream{}, err
	}
	e := clauses(a.Emit)
	end, closes := s.windowEnd(a.Keys)
	if w := windowBelow(input); w != nil && w.Window.Kind == logical.Session && slices.Contains(a.Keys, w.Window.Columns[1].ID) {
		if session := b.sessionOf(b.built[w.Inputs[0]], w.Window); session.Time.Clock != plan.NoClock && (early(e.Trigger) || e.Lateness > 0) {
			return b.revisedSessions(s, a, w.Window, session)
		}
	}
	if t := e.Trigger; t.EveryRows > 0 || t.When != nil || t.Discarding || evicts(t) {
		if s, err = b.arrivals("EMIT EVERY n ROWS, EMIT WHEN, DISCARDING or EVICT", s); err != nil {
			return stream{}, err
		}
	}
	if !closes || !b.Continuous {
		if err := checkUnwindowed(e); err != nil {
			return stream{}, err
		}
		if len(a.Calls) == 0 && a.Emit == nil && s.uniqueOn(s.pick(a.Keys)) {
			return s, nil
		}
		return b.group(b.narrow(s), a, nil), nil
	}
	if s, err = b.withoutLate(input, s, end, a); err != nil {
		return stream{}, err
	}
	s = b.narrow(s)
	return b.group(s, a, &plan.Close{End: s.position(end.ID), Clock: end.clock, Lateness: e.Lateness}), nil
}

// revisedSessions groups the rows of sessions that are retracted and emitted anew when they change.
func (b *Builder) revisedSessions(s stream, a *logical.Aggregate, w *logical.Window, session *plan.Session) (stream, error) {
	following, e := *a, *a.Emit
	if e.Trigger.Discarding || early(e.Trigger) && !e.Trigger.OnUpdate {
		return stream{}, sqlerr.Unsupported("this trigger on a SESSION window with a filter, or with other keys than its partition").
			WithHint("Filter the window's input and put every key into its PARTITION BY, or use EMIT ON UPDATE.")
	}
	e.Trigger.OnUpdate, following.Emit = true, &e
	s = b.narrow(s)
	return b.group(s, &following, &plan.Close{End: s.position(w.Columns[1].ID), Clock: session.Time.Clock, Lateness: session.Lateness}), nil
}

// checkUnwindowed refuses the clauses that need a window to close, for an aggregate that closes none.
func checkUnwindowed(e logical.Emit) error {
	if e.OnClose || e.Lateness > 0 || e.LateRows != nil {
		err := sqlerr.Unsupported("EMIT ON WINDOW CLOSE, ALLOW LATENESS or LATE ROWS INTO on groups that never close")
		return err.WithHint("Group by window_end, of a window over a column that has a watermark.")
	}
	return nil
}

// early reports whether a trigger gives results before a window closes.
func early(e plan.Emit) bool { return e.OnUpdate || e.Every > 0 || e.EveryRows > 0 || e.When != nil }

func evicts(e plan.Emit) bool { return e.KeepRows > 0 || e.KeepTime > 0 }

// placeCalls returns the calls and the trigger of an aggregate over the positions of s.
func placeCalls(s stream, a *logical.Aggregate) ([]aggregate.Call, plan.Emit) {
	var calls []aggregate.Call
	for i, call := range a.Calls {
		calls = append(calls, logical.CloneCall(call.Call))
		s.placing().Call(&calls[i])
	}
	trigger := clauses(a.Emit).Trigger
	for _, id := range []**int{&trigger.When, &trigger.KeepBy} {
		if *id != nil {
			*id = new(s.position(**id))
		}
	}
	return calls, trigger
}

// groups returns the stream of an aggregate's results, given its key columns.
func (b *Builder) groups(keys []column, a *logical.Aggregate) stream {
	out := stream{columns: slices.Clone(keys)}
	for _, call := range a.Calls {
		out.columns = append(out.columns, b.newColumn(call.Column))
	}
	if !clauses(a.Emit).Trigger.Discarding {
		// With a trigger, a group's last result can outlive the row that its dependent columns came from.
		dependent := func(c column) bool { return a.Emit == nil && slices.Contains(a.Dependent, c.ID) }
		out.keys = [][]class{classesOf(slices.DeleteFunc(slices.Clone(keys), dependent))}
	}
	return out
}

// triggerCause names the clause by which a window's result is revised, if there is one.
func triggerCause(e logical.Emit) string {
	switch {
	case e.Trigger.Discarding:
		return ""
	case early(e.Trigger):
		return "the early results of EMIT"
	case e.Lateness > 0:
		return "ALLOW LATENESS"
	}
	return ""
}

// group adds an Aggregate node over a narrow stream.
func (b *Builder) group(s stream, a *logical.Aggregate, window *plan.Close) stream {
	node := &plan.Aggregate{Keys: s.positions(a.Keys), Close: window}
	node.Calls, node.Emit = placeCalls(s, a)
	out, e := b.groups(s.pick(a.Keys), a), clauses(a.Emit)
	switch {
	case window != nil && !window.Count && !early(e.Trigger) && e.Lateness == 0:
		out = out.windowed(s.columns[window.End].class)
	case window != nil:
		out = out.untimed().updating(s.updatedBy).updating(triggerCause(e))
	case !b.Continuous || e.Trigger.Discarding:
		out = out.untimed()
	case len(a.Calls) == 0:
		out = out.untimed().updating(s.updatedBy)
	case len(a.Keys) == 0:
		out = out.updating("an aggregate over all rows")
	default:
		out = out.untimed().updating("the aggregate of GROUP BY " + names(s.pick(a.Keys)))
	}
	return b.emit(&plan.Node{Aggregate: node}, out, s)
}

// countAggregate builds an aggregate whose groups lie in the windows of a count window below
// it. A window is closed by its last row, so that row must reach the aggregate.
func (b *Builder) countAggregate(n, w *logical.Node) (stream, error) {
	a := n.Aggregate
	if e := clauses(a.Emit); e.Lateness > 0 || e.LateRows != nil {
		return stream{}, sqlerr.Unsupported("ALLOW LATENESS or LATE ROWS INTO on a count window").WithHint("No row is late for a count window.")
	}
	s, err := b.windowInput(w)
	if err != nil {
		return stream{}, err
	}
	s = b.countWindow(s, w.Window)
	full := s.columns[len(s.columns)-1].ID
	var steps []*logical.Node
	for step := n.Inputs[0]; step != w; step = step.Inputs[0] {
		if steps = append(steps, step); step.TableFunction != nil {
			return stream{}, sqlerr.Unsupported("a set-returning function between a count window and its GROUP BY").
				WithHint("Call it in a view, and put the window on that.")
		}
	}
	// A filter cannot remove rows, so it only marks those that pass.
	var passed *expr.Expr
	for _, step := range slices.Backward(steps) {
		if step.Filter != nil {
			var ids []logical.ID
			s, ids = b.withValues(s, "condition", scalar.And(passed, step.Filter.Condition))
			passed = s.column(ids[0]).Expr()
			continue
		}
		bindings := slices.Clone(step.Compute.Bindings)
		for i, binding := range bindings {
			if expr.CanFail(binding.Expr) {
				bindings[i].Expr = scalar.OnlyIf(passed, binding.Expr)
			}
		}
		s = b.compute(s, bindings, nil)
	}
	s = b.narrow(s)
	window := &plan.Close{End: s.position(full), Count: true}
	if passed != nil {
		window.Passed = new(s.position(passed.Index))
	}
	if len(a.Keys) > len(w.Window.PartitionBy)+1 {
		window.Window = s.positions(append(slices.Clone(w.Window.PartitionBy), w.Window.Columns[0].ID))
	}
	return b.group(s, a, window), nil
}

func names(columns []column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = cmp.Or(c.Name, "an expression")
	}
	return strings.Join(list, ", ")
}
