package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

// clauses returns a node's EMIT and its kin, which are all absent if e is nil.
func clauses(e *logical.Emit) logical.Emit {
	if e == nil {
		return logical.Emit{}
	}
	return *e
}

// clock returns what moves a column on. Nothing does in a one-off query.
func (b *Builder) clock(c column) plan.Clock {
	if !b.Continuous || c.role != timeColumn {
		return plan.NoClock
	}
	return c.clock
}

func (b *Builder) time(s stream, id logical.ID) plan.Time {
	return plan.Time{Column: s.position(id), Clock: b.clock(s.column(id))}
}

// windowInput returns the rows that a window is given. An operator above may build the
// window again, once it knows that it closes it; its input is built only once.
func (b *Builder) windowInput(n *logical.Node) (stream, error) {
	s, err := b.lowerOnce(n.Inputs[0])
	if err != nil {
		return stream{}, err
	}
	if n.Window.Kind == logical.Count {
		if s, err = b.arrivals("a count window", s); err != nil {
			return stream{}, err
		}
	}
	s = b.narrow(s)
	b.built[n.Inputs[0]] = s
	return s, nil
}

func (b *Builder) window(n *logical.Node) (stream, error) {
	s, err := b.windowInput(n)
	if err != nil {
		return stream{}, err
	}
	switch w := n.Window; w.Kind {
	case logical.Count:
		return b.countWindow(s, w), nil
	case logical.Session:
		return b.session(s, w)
	default:
		spec, end := fixedWindow(w, b.time(s, w.Time)), openEnd
		if closer, ok := b.punctual[n]; ok {
			end = punctualEnd
			if s, err = b.removeLate(s, w, spec, closer); err != nil {
				return stream{}, err
			}
		}
		return b.assign(s, w, spec, end), nil
	}
}

func fixedWindow(w *logical.Window, time plan.Time) plan.Window {
	spec := plan.Window{Time: time, Size: w.Size, Slide: w.Slide, Offset: w.Offset, Cumulate: w.Kind == logical.Cumulate}
	if w.Kind == logical.Tumble {
		spec.Slide = w.Size
	}
	return spec
}

// bounds returns window_start, window_end and window_time.
func (b *Builder) bounds(w *logical.Window, clock plan.Clock, end role) []column {
	columns := b.newColumns(w.Columns)
	columns[2].class = columns[1].class
	if w.Kind == logical.Tumble || w.Kind == logical.Hop {
		columns[0].class = columns[1].class
	}
	if clock != plan.NoClock {
		columns[1].timing, columns[2].timing = timing{clock, end}, timing{clock, timeColumn}
	}
	return columns
}

func (b *Builder) assign(s stream, w *logical.Window, spec plan.Window, end role) stream {
	bounds := b.bounds(w, spec.Time.Clock, end)
	if spec.Slide < spec.Size && !spec.Slices {
		s = s.extendKeys(bounds[1].class)
	}
	return b.extend(&plan.Node{Window: &spec}, s, bounds...)
}

// countedElsewhere reports whether a, which may be nil, leaves its late rows for another grouping set to count.
func (b *Builder) countedElsewhere(a *logical.Aggregate) bool {
	if a == nil || a.SetOf == 0 {
		return false
	}
	if b.counting == nil {
		b.counting = map[logical.ID]*logical.Aggregate{}
	}
	if b.counting[a.SetOf] == nil {
		b.counting[a.SetOf] = a
	}
	return b.counting[a.SetOf] != a
}

// removeLate counts and removes the rows of a window's input that are too late for it. Closer is the aggregate that they were for, if any.
func (b *Builder) removeLate(s stream, w *logical.Window, spec plan.Window, closer *logical.Aggregate) (stream, error) {
	if spec.Time.Clock != plan.EventTime {
		return s, nil
	}
	late := plan.Late{Window: &spec, Lateness: clauses(w.Emit).Lateness}
	inverted := late
	inverted.Invert, late.Uncounted = true, b.countedElsewhere(closer)
	return b.extend(&plan.Node{Late: &late}, s), b.lateRows(s, w, &plan.Node{Late: &inverted})
}

// lateRows sends what a node makes of s to the table of LATE ROWS INTO, if w has one.
func (b *Builder) lateRows(s stream, w *logical.Window, n *plan.Node) error {
	e := clauses(w.Emit)
	switch {
	case e.LateRows == nil:
		return nil
	case b.Late != nil && b.Late.Name != *e.LateRows:
		return sqlerr.Unsupported("more than one LATE ROWS INTO in a job").WithHint("Give each query a job of its own.")
	case !s.appendOnly():
		return errUpdatingInput("LATE ROWS INTO", s)
	}
	late := b.result(b.extend(n, s), e.LateColumns, nil)
	b.Late = &LateRows{Name: *e.LateRows, Columns: b.plan.Nodes[late.node].Columns, node: late.node}
	return nil
}

// windowBelow returns the window whose rows reach n one by one, or nil.
func windowBelow(n *logical.Node) *logical.Node {
	for n.Compute != nil || n.Filter != nil || n.TableFunction != nil {
		n = n.Inputs[0]
	}
	if n.Window == nil {
		return nil
	}
	return n
}

// clausesBelow returns the clauses of the window below n.
func clausesBelow(n *logical.Node) logical.Emit {
	if w := windowBelow(n); w != nil {
		return clauses(w.Window.Emit)
	}
	return logical.Emit{}
}

// withoutLate returns s, the stream of n, without the rows that come after the window
// that ends at a column has closed. Where it can it removes them before they are given
// their windows, so that a row is counted once. Closer is as for [Builder.removeLate].
func (b *Builder) withoutLate(n *logical.Node, s stream, end column, closer *logical.Aggregate) (stream, error) {
	if end.role != openEnd || end.clock != plan.EventTime {
		return s, nil
	}
	if w := windowBelow(n); w != nil && w.Window.Kind != logical.Count && w.Window.Columns[1].ID == end.ID {
		b.punctual[w] = closer
		return b.lower(n)
	}
	s = b.narrow(s)
	late := &plan.Late{End: s.position(end.ID), Uncounted: b.countedElsewhere(closer)}
	if closer != nil {
		late.Lateness = clauses(closer.Emit).Lateness
	}
	return b.extend(&plan.Node{Late: late}, s), nil
}

// closing prepares the input of a window top-N or join, which emits each window once.
func (b *Builder) closing(operator string, n *logical.Node, s stream, end column) (stream, error) {
	if clausesBelow(n).Lateness > 0 {
		return stream{}, sqlerr.Unsupported("ALLOW LATENESS on %s", operator).
			WithHint("It applies to a window aggregate. Let the watermark trail further instead.")
	}
	return b.withoutLate(n, s, end, nil)
}

func (b *Builder) sessionOf(s stream, w *logical.Window) *plan.Session {
	e := clauses(w.Emit)
	session := &plan.Session{PartitionBy: s.positions(w.PartitionBy), Time: b.time(s, w.Time), Gap: w.Size}
	if !s.appendOnly() {
		session.Time.Clock = plan.NoClock
	}
	if session.Time.Clock != plan.NoClock {
		session.Lateness, session.OnUpdate = e.Lateness, e.Trigger.OnUpdate
	}
	return session
}

// sessionCause names what makes a session revise its results, if anything does.
func sessionCause(session *plan.Session) string {
	switch {
	case session.Time.Clock == plan.NoClock:
		return "a SESSION window that no watermark closes"
	case session.Lateness > 0:
		return "ALLOW LATENESS"
	case session.OnUpdate:
		return "EMIT ON UPDATE"
	}
	return ""
}

func (b *Builder) lateSessionRows(s stream, w *logical.Window, session *plan.Session) error {
	if session.Time.Clock != plan.EventTime {
		return nil
	}
	inverted := &plan.Session{PartitionBy: session.PartitionBy, Time: session.Time, Gap: session.Gap, Lateness: session.Lateness, Invert: true}
	return b.lateRows(s, w, &plan.Node{Session: inverted})
}

func (b *Builder) session(s stream, w *logical.Window) (stream, error) {
	session := b.sessionOf(s, w)
	clock, cause := session.Time.Clock, sessionCause(session)
	if !b.Continuous {
		cause = "" // Its rows are emitted once, at the end.
	} else if cause != "" {
		clock = plan.NoClock
	}
	out := b.extend(&plan.Node{Session: session}, s.untimed().updating(cause), b.bounds(w, clock, punctualEnd)...)
	return out, b.lateSessionRows(s, w, session)
}

// countWindow returns the stream with window_id, and last the flag of a window's last row.
func (b *Builder) countWindow(s stream, w *logical.Window) stream {
	id, last := b.newColumn(w.Columns[0]), b.newColumn(b.own("window_full", changelog.Bool.Type()))
	if w.Slide < w.Size {
		s = s.extendKeys(id.class)
	}
	node := &plan.CountWindow{PartitionBy: s.positions(w.PartitionBy), Size: w.Size, Slide: w.Slide}
	return b.extend(&plan.Node{CountWindow: node}, s, id, last)
}

func containsAll(list, members []logical.ID) bool {
	return !slices.ContainsFunc(members, func(id logical.ID) bool { return !slices.Contains(list, id) })
}
