package over

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// Growing computes window functions that do not look ahead, once for each row, as rows
// are added at the ends of their partitions. After the keepers' parts, a partition's memo has:
//
//	number of dropped rows | horizon | carries of the last row
type Growing struct {
	table
	node *plan.Over
	// forgets says that every frame covers a bounded time.
	forgets bool
	carries []byte
}

// NewGrowing returns a table for a node that has a Time.
func NewGrowing(node *plan.Over, input []changelog.Type, scope *state.Scope, env *expr.Env, emit Emit) (*Growing, error) {
	g := &Growing{node: node}
	g.growing, g.arrivalSize = true, arrivalSize
	if err := g.init(node, input, scope, env, emit); err != nil {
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

// Open begins to add rows to a partition. The key is borrowed until Close.
func (g *Growing) Open(h state.Hash, key []byte) {
	memo := g.open(h, key)
	if g.dropped = 0; len(memo) > 0 {
		g.dropped, memo = changelog.ReadWord(memo)
		_, memo = changelog.ReadWord(memo)
	}
	g.carries, g.added = append(g.carries[:0], memo...), g.added[:0]
	g.noted.Reset()
}

// Add adds a row that sorts after all earlier ones. It is given as its sort key, of
// orderSize bytes, an arrival number of 8, and its stored form, and is borrowed until Close.
func (g *Growing) Add(key []byte, orderSize int) {
	g.added = append(g.added, row{})
	r := &g.added[len(g.added)-1]
	g.decode(r, key, orderSize, g.noted)
	g.note(r, 1)
}

// Close emits the rows that were added, which must be some, and with all of their peers. It
// returns when to call Expire, or [state.Never]. No row is still to come up to the time reached.
func (g *Growing) Close(reached int64) (horizon int64, err error) {
	g.refresh()
	g.resume(g.firstAdded(), g.carries)
	for position := g.firstAdded(); position < g.length; position++ {
		results, failure := g.compute(position)
		if err := g.emit(g.at(position).stored, results, failure, 1); err != nil {
			return 0, err
		}
	}
	if horizon = g.horizon(); horizon <= reached && horizon != state.Never {
		g.clear()
		return state.Never, nil
	}
	g.trim()
	g.memo = g.appendCarries(changelog.AppendWord(changelog.AppendWord(g.keepersMemo(), g.dropped), horizon))
	g.memos.Put(g.hash, g.key, g.memo)
	return horizon, nil
}

// trim drops the rows that no later frame can reach, and stores the rest.
func (g *Growing) trim() {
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
func (g *Growing) horizon() int64 {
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

// Expire forgets a partition, unless rows have moved its horizon past a time.
func (g *Growing) Expire(h state.Hash, key []byte, time int64) {
	if memo := g.open(h, key); len(memo) > 0 {
		_, memo = changelog.ReadWord(memo)
		if horizon, _ := changelog.ReadWord(memo); horizon <= time {
			g.clear()
		}
	}
}
