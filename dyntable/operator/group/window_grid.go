package group

import (
	"math"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// period is the times from start up to end.
type period struct{ start, end int64 }

// windowGrid finds the windows of a time. Bounds are laid out on the wall clock of a
// zone, so that a day has 23 or 25 hours when the clocks change. Windows that begin
// at least hourly keep their true length instead.
type windowGrid struct {
	spec *plan.Window
	// grain is the length of a slice.
	grain int64
	zone  *time.Location
	// rigid says that windows keep their true length.
	rigid bool

	// slice is the slice last asked for; wall is its start on the wall clock, and shift the zone's offset there.
	slice       period
	wall, shift int64
	// first is the wall time at which the slice's first window begins or, if cumulating, ends.
	first, count int64
}

func newWindowGrid(c *operator.Context, spec *plan.Window) *windowGrid {
	g := &windowGrid{spec: spec, grain: gcd(spec.Size, spec.Slide), rigid: datetime.Hour%spec.Slide == 0 && (!spec.Cumulate || datetime.Hour%spec.Size == 0)}
	if c.Inputs[0].Columns[spec.Time.Column].Type.Kind == changelog.TimestampTZ && c.Env.Zone != time.UTC {
		g.zone = c.Env.Zone
	}
	return g
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (g *windowGrid) sliceOf(t int64) period {
	if t < g.slice.start || t >= g.slice.end {
		g.moveTo(t)
	}
	return g.slice
}

func (g *windowGrid) moveTo(t int64) {
	spec := g.spec
	align := func(wall, step int64) int64 { return floorTo(wall-spec.Offset, step) + spec.Offset }
	g.wall = align(g.wallTime(t), g.grain)
	g.slice = period{g.instant(g.wall), g.instant(g.wall + g.grain)}
	if spec.Cumulate {
		g.first = align(g.wall, spec.Slide) + spec.Slide
		g.count = (align(g.wall, spec.Size)+spec.Size-g.first)/spec.Slide + 1
	} else {
		g.first = align(g.wall-spec.Size, spec.Slide) + spec.Slide
		g.count = (align(g.wall, spec.Slide)-g.first)/spec.Slide + 1
	}
}

// windowsAt returns how many windows hold a time. [windowGrid.window] then gives them.
func (g *windowGrid) windowsAt(t int64) int64 {
	g.sliceOf(t)
	return g.count
}

// window returns the nth window of the time last asked for, in order of their ends.
func (g *windowGrid) window(n int64) period {
	spec := g.spec
	at := g.first + n*spec.Slide
	if spec.Cumulate {
		return period{g.instant(g.first + (g.count-1)*spec.Slide - spec.Size), g.instant(at)}
	}
	return period{g.instant(at), g.instant(at + spec.Size)}
}

// zoneAt returns the zone's offset at an instant, and the period for which it holds.
func (g *windowGrid) zoneAt(t int64) (offset int64, during period) {
	local := time.UnixMicro(t).In(g.zone)
	_, seconds := local.Zone()
	start, end := local.ZoneBounds()
	during = period{math.MinInt64 / 2, math.MaxInt64}
	if !start.IsZero() {
		during.start = start.UnixMicro()
	}
	if !end.IsZero() && end.UnixMicro() > t {
		during.end = end.UnixMicro()
	}
	return int64(seconds) * 1e6, during
}

// wallTime returns the wall time of an instant, on a clock that stands still rather than go back.
func (g *windowGrid) wallTime(t int64) int64 {
	if g.zone == nil {
		return t
	}
	var during period
	if g.shift, during = g.zoneAt(t); g.rigid {
		// These stay on the grid of standard time, which differs where summer time is half an hour ahead.
		if time.UnixMicro(t).In(g.zone).IsDST() {
			g.shift, _ = g.zoneAt(during.start - 1)
		}
		return t + g.shift
	}
	before, _ := g.zoneAt(during.start - 1)
	return max(t+g.shift, during.start+before-1)
}

// instant returns the first instant at which the wall clock has reached a time.
func (g *windowGrid) instant(wall int64) int64 {
	if g.zone == nil || g.rigid {
		return wall - g.shift
	}
	for t := wall - 26*datetime.Hour; ; {
		offset, during := g.zoneAt(t)
		if wall-offset < during.end {
			return max(wall-offset, during.start)
		}
		t = during.end
	}
}

// floorTo rounds x down to a multiple of a positive step.
func floorTo(x, step int64) int64 { return x - datetime.FloorMod(x, step) }
