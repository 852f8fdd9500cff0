package group

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
)

// window adds the bounds of tumbling, hopping or cumulating windows, and keeps no state.
type window struct {
	operator.Extender
	spec *plan.Window
	grid *windowGrid
	// whole is the output when each row has exactly one window.
	whole changelog.Batch
}

var errWindowRange = sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp out of range for a window")

// NewWindow returns the operator of a [plan.Window].
func NewWindow(c *operator.Context) operator.Operator {
	return &window{Extender: operator.NewExtender(c), spec: c.Node.Window, grid: newWindowGrid(c, c.Node.Window)}
}

func (w *window) Push(_ int, b *changelog.Batch) error {
	times := b.Cols[w.spec.Time.Column]
	if (w.spec.Slices || w.spec.Size == w.spec.Slide) && w.assignOne(times) {
		w.whole = changelog.Batch{Cols: append(append(w.whole.Cols[:0], b.Cols...), w.Added...), Weights: b.Weights, Marks: b.Marks}
		err := w.Out.Emit(&w.whole)
		for _, col := range w.Added {
			col.Reset()
		}
		return err
	}
	for i, time := range times.Words {
		if err := w.assign(b, i, time, times.IsNull(i)); err != nil {
			return err
		}
	}
	return w.Emit(b)
}

// assignOne fills the bounds of each row's slice, unless some time has none.
func (w *window) assignOne(times *changelog.Vector) bool {
	if len(times.Nulls) > 0 || !operator.InRange(slices.Min(times.Words)) || !operator.InRange(slices.Max(times.Words)) {
		return false
	}
	n := times.Len()
	starts, ends, lasts := w.Added[0].Resize(n), w.Added[1].Resize(n), w.Added[2].Resize(n)
	for i, time := range times.Words {
		slice := w.grid.sliceOf(time)
		starts[i], ends[i], lasts[i] = slice.start, slice.end, slice.end-plan.Millisecond
	}
	return true
}

func (w *window) assign(b *changelog.Batch, i int, time int64, null bool) error {
	switch {
	case null && w.spec.Slices:
		return nil
	case null:
		for _, col := range w.Added {
			col.AppendNull()
		}
		return w.Add(b, i)
	case !operator.InRange(time):
		w.Out.Fail(errWindowRange, b.Weights[i], b.Cols, i)
		return nil
	case w.spec.Slices:
		return w.addWindow(b, i, w.grid.sliceOf(time))
	}
	for n := range w.grid.windowsAt(time) {
		if bounds := w.grid.window(n); bounds.start <= time && time < bounds.end {
			if err := w.addWindow(b, i, bounds); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *window) addWindow(b *changelog.Batch, i int, bounds period) error {
	w.Added[0].AppendInt(bounds.start)
	w.Added[1].AppendInt(bounds.end)
	w.Added[2].AppendInt(bounds.end - plan.Millisecond)
	return w.Add(b, i)
}

// late judges each row by its mark, and keeps no state.
type late struct {
	operator.Subset
	ctx  *operator.Context
	spec *plan.Late
	grid *windowGrid
}

// NewLate returns the operator of a [plan.Late].
func NewLate(c *operator.Context) operator.Operator {
	l := &late{Subset: operator.NewSubset(c), ctx: c, spec: c.Node.Late}
	if l.spec.Window != nil {
		l.grid = newWindowGrid(c, l.spec.Window)
	}
	return l
}

func (l *late) Push(_ int, b *changelog.Batch) error {
	times := b.Cols[l.spec.End]
	if l.grid != nil {
		times = b.Cols[l.spec.Window.Time.Column]
	}
	l.Rows = l.Rows[:0]
	for i, time := range times.Words {
		var some, all bool
		// A window that ends after this is not yet gone; and every window ends after its rows.
		if gone := operator.Shift(l.ctx.Mark(plan.EventTime, b, i), plan.Millisecond-l.spec.Lateness); times.IsNull(i) {
			some, all = true, true
		} else if time <= gone {
			some, all = l.judge(time, gone)
		}
		if some && !l.spec.Invert && !l.spec.Uncounted {
			l.Out.Late(b, i)
		}
		if l.spec.Invert && some || !l.spec.Invert && !all {
			l.Rows = append(l.Rows, int32(i))
		}
	}
	return l.Emit(b)
}

// judge reports whether some and whether all of a row's windows end by gone.
func (l *late) judge(time, gone int64) (some, all bool) {
	if l.grid == nil || !operator.InRange(time) {
		return true, true
	}
	n := l.grid.windowsAt(time)
	return n > 0 && l.grid.window(0).end <= gone, n > 0 && l.grid.window(n-1).end <= gone
}
