package over

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// growing computes window functions that do not look ahead, once for each row, as rows
// are added at the ends of their partitions. It keeps the rows that wait for their time, and those
// that a later frame can reach. If every frame is a span of time, a partition is dropped once that
// has passed. After the keepers' parts, a partition's memo has:
//
//	number of dropped rows | horizon | carries of the last row
type growing struct {
	table
	*operator.TimeOrder
	ctx  *operator.Context
	node *plan.Over
	// horizons has a timer for each time at which a partition may be forgotten.
	horizons *state.Timers
	// forgets says that every frame covers a bounded time.
	forgets bool
	carries []byte
}

func newGrowing(c *operator.Context) (operator.Operator, error) {
	node := c.Node.Over
	order := operator.NewTimeOrder(c, *node.Time, node.PartitionBy, node.OrderBy, slices.ContainsFunc(node.Calls, seesPeers))
	g := &growing{TimeOrder: order, ctx: c, node: node, horizons: c.State.Timers()}
	g.growing, g.arrivalSize, g.horizons.Warm = true, operator.ArrivalSize, g.Warm
	if err := g.init(c); err != nil {
		return nil, err
	}
	g.forgets = true
	for i, f := range g.functions {
		_, aggregates := f.(*sliding)
		_, picks := f.(nth)
		frame := node.Calls[i].Frame
		g.forgets = g.forgets && (aggregates || picks) && frame.Unit == "range" && !frame.Start.Unbounded
	}
	return g, nil
}

// seesPeers reports whether a row's result may depend on which rows tie with it.
func seesPeers(call plan.OverCall) bool {
	return call.Frame.Unit != "rows" || call.Frame.Exclude != "" || call.Name == "rank" || call.Name == "dense_rank"
}

func (g *growing) Advance() error {
	if err := g.Release(g); err != nil {
		return err
	}
	if err := g.ctx.Fire(g.node.Time.Clock, g.horizons, g.expire); err != nil {
		return err
	}
	return g.out.Flush()
}

func (g *growing) Open(h state.Hash, key []byte) {
	memo := g.open(h, key)
	if g.dropped = 0; len(memo) > 0 {
		g.dropped, memo = changelog.ReadWord(memo)
		_, memo = changelog.ReadWord(memo)
	}
	g.carries, g.added = append(g.carries[:0], memo...), g.added[:0]
	g.noted.Reset()
}

func (g *growing) Add(key []byte, orderSize int) {
	g.added = append(g.added, row{})
	r := &g.added[len(g.added)-1]
	g.decode(r, key, orderSize, g.noted)
	g.note(r, 1)
}

// Close emits the rows that were added, which must be some, and with all of their peers if a call sees those.
func (g *growing) Close(h state.Hash, key []byte, reached int64) error {
	g.refresh()
	g.resume(g.firstAdded(), g.carries)
	for position := g.firstAdded(); position < g.length; position++ {
		results, failure := g.compute(position)
		if err := g.emit(g.at(position).stored, results, failure, 1); err != nil {
			return err
		}
	}
	horizon := g.horizon()
	if horizon <= reached && horizon != state.Never {
		g.clear()
		return nil
	}
	g.trim()
	g.memo = g.appendCarries(changelog.AppendWord(changelog.AppendWord(g.keepersMemo(), g.dropped), horizon))
	if g.memos.Put(h, key, g.memo); horizon != state.Never {
		g.horizons.Set(horizon, h, key)
	}
	return nil
}

// trim drops the rows that no later frame can reach, and stores the rest.
func (g *growing) trim() {
	first := g.length - 1
	for _, f := range g.functions {
		first = min(first, f.needs(g.length-1))
	}
	if first > g.dropped {
		for _, k := range g.keepers {
			k.trim(g.at(first))
		}
		if g.dropped < g.firstAdded() {
			g.rows.DropBelow(g.at(first).key)
		}
		g.dropped = first
	}
	for _, r := range g.added[max(g.dropped-g.firstAdded(), 0):] {
		g.value = changelog.AppendWord(g.value[:0], int64(len(r.order)))
		g.rows.Put(r.key, g.value)
	}
}

// horizon returns the time after which no row sees any of the partition's, or [state.Never].
func (g *growing) horizon() int64 {
	if !g.forgets {
		return state.Never
	}
	last := g.at(g.length - 1)
	time, _ := last.integer(g.node.Time.Column)
	var longest float64
	for _, call := range g.node.Calls {
		if column := call.Frame.Start.Value; column != nil {
			start, _ := last.integer(*column)
			longest = max(longest, float64(time)-float64(start))
		}
	}
	// Half as much again allows for a frame of days or months being longer at a later time.
	if float64(time)+1.5*longest >= maxOffset {
		return state.Never
	}
	return time + int64(1.5*longest)
}

// expire forgets a partition, unless rows have moved its horizon past a time.
func (g *growing) expire(time int64, h state.Hash, key []byte) error {
	if memo := g.open(h, key); len(memo) > 0 {
		_, memo = changelog.ReadWord(memo)
		if horizon, _ := changelog.ReadWord(memo); horizon <= time {
			g.clear()
		}
	}
	return nil
}
