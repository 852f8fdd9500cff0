package group

import (
	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// aggregator is GROUP BY, with or without windows. Under each group's key it keeps
//
//	rows, rows since the last result, window end (words) | key values, if the key
//	cannot be read back | the last result (spans) | the accumulators' states
//
// and beside that the values of DISTINCT and ordered calls. A group goes when it has
// no rows, when its window has closed for good, or when its TTL is over.
//
// The groups that a step touches are loaded once into the folder's columns, where
// whole batches are folded, and are written back when the step ends.
type aggregator struct {
	ctx     *operator.Context
	spec    *plan.Aggregate
	trigger trigger
	keys    *state.Keys
	groups  *state.Map
	fold    *folder
	values  *groupValues
	out     operator.Emitter

	// closing has a timer for each group of a time window, and ticks one for each group
	// that waits for EMIT EVERY. open lists the groups that only the end of the input closes.
	closing, ticks *state.Timers
	open           *state.Roster
	ttl            *operator.KeyTTL
	slices         *lateSlices
	counted        *countGroups

	work []workGroup
	// wordKey says that known may be used.
	wordKey bool
	known   knownGroups
	// groupOf and weights are for the rows being folded.
	groupOf        []int32
	weights        []int64
	onTime         []int32
	onTimeRows     *changelog.Batch
	segment        segment
	result, stored []byte
	rowsOf         func(call int) aggregate.Rows
	settling       *workGroup
}

// workGroup is a group that is loaded.
type workGroup struct {
	id            state.ID
	due, closed   bool
	rows, pending int64
	end           int64
}

// admit returns the weight that a row counts with. A retraction of a row that is not there, having expired, is ignored.
func (g *workGroup) admit(weight int64) int64 { return max(weight, -g.rows) }

func (g *workGroup) count(weight int64) {
	g.rows += weight
	g.pending += max(weight, -weight)
}

// maxWorkGroups bounds the loaded groups, so that their columns stay in cache.
const maxWorkGroups = 1 << 14

// NewAggregate returns the operator of a [plan.Aggregate].
func NewAggregate(c *operator.Context) (operator.Operator, error) { return newAggregator(c) }

func newAggregator(c *operator.Context) (*aggregator, error) {
	spec, input := c.Node.Aggregate, c.Inputs[0]
	a := &aggregator{
		ctx: c, spec: spec, trigger: newTrigger(spec.Emit, spec.Close != nil), keys: state.NewKeys(input.Columns, spec.Keys),
		groups: c.State.Map(), closing: c.State.Timers(), ticks: c.State.Timers(), open: c.State.Roster(), ttl: operator.NewKeyTTL(c),
		out: operator.NewEmitter(c), onTimeRows: changelog.NewBatch(c.InputTypes(0)),
	}
	appendOnly := input.AppendOnly && !a.trigger.evicts()
	var err error
	if a.fold, err = newFolder(spec.Calls, c.InputTypes(0), appendOnly, c.Env); err != nil {
		return nil, err
	}
	a.closing.Warm = a.groups.Warm
	a.wordKey = len(spec.Keys) == 1 && input.Columns[spec.Keys[0]].Type.Kind.Layout() == changelog.Fixed && spec.Close == nil && c.TTL == 0 && !a.byRow()
	a.values = newGroupValues(a, appendOnly)
	a.rowsOf = func(call int) aggregate.Rows { return a.values.rows(call, a.settling.id) }
	if spec.Partial && a.timed() {
		a.slices, err = newLateSlices(c)
	} else if spec.Close != nil && spec.Close.Count {
		a.counted = newCountGroups(a)
	}
	return a, err
}

func (a *aggregator) timed() bool { return a.spec.Close != nil && !a.spec.Close.Count }

func (a *aggregator) Push(_ int, b *changelog.Batch) error {
	if a.trigger.byRow() || a.discardsLate() {
		return operator.EachCopy(b, a.push)
	}
	return a.push(b)
}

func (a *aggregator) push(b *changelog.Batch) error {
	if a.timed() {
		if a.onTime = a.ctx.OpenRows(a.onTime, *a.spec.Close, b); len(a.onTime) < b.Len() {
			if err := a.slices.passOn(b, a.onTime); err != nil {
				return err
			}
			a.onTimeRows.Gather(b, a.onTime)
			b = a.onTimeRows
		}
	}
	if a.wordKey && a.assignKnown(b) {
		a.foldRows(b)
		return nil
	}
	a.keys.Encode(b)
	if a.counted != nil {
		a.counted.begin(b)
	} else if a.spec.Close == nil {
		a.ttl.Touch(a.keys)
	}
	a.groups.Warm(a.keys.Hashes)
	for from := 0; from < b.Len(); {
		to, fired := a.assign(b, from)
		if a.wordKey && len(a.work) <= knownSlots {
			a.known.learn(a.groupOf, b.Cols[a.spec.Keys[0]])
		}
		a.foldRows(a.segment.of(b, from, to))
		if from = to; fired || len(a.work) >= maxWorkGroups && !a.ctx.OneOff {
			if err := a.settle(); err != nil {
				return err
			}
		}
	}
	return a.out.Flush()
}

func (a *aggregator) Held() int64 {
	const groupSize, callSize = 32, 16
	return int64(len(a.work) * (groupSize + callSize*len(a.fold.calls)))
}

// assign finds the groups of the rows from from on, up to the first that fires a trigger.
func (a *aggregator) assign(b *changelog.Batch, from int) (to int, fired bool) {
	a.groupOf, a.weights = a.groupOf[:0], a.weights[:0]
	byRow := a.byRow()
	for i := from; i < b.Len(); i++ {
		id, added := a.groups.Add(a.keys.Hashes[i], a.keys.Key(i), 24+8*len(a.fold.calls))
		g := *a.groups.Tag(id)
		if added {
			g = a.create(id, b, i)
		} else if int(g) >= len(a.work) || a.work[g].id != id {
			g = a.load(id)
		}
		group := &a.work[g]
		weight := group.admit(b.Weights[i])
		if byRow {
			if taken, fired := a.assignAlone(b, i, g, weight); !taken {
				return i, true
			} else if fired {
				return i + 1, true
			}
			continue
		}
		group.count(weight)
		a.groupOf, a.weights = append(a.groupOf, g), append(a.weights, weight)
	}
	return b.Len(), false
}

// assignKnown is assign for all rows of a batch, if their groups are known.
func (a *aggregator) assignKnown(b *changelog.Batch) (all bool) {
	if a.groupOf, all = a.known.find(a.groupOf, b.Cols[a.spec.Keys[0]]); !all {
		return false
	}
	a.weights = append(a.weights[:0], b.Weights...)
	for i, g := range a.groupOf {
		group := &a.work[g]
		a.weights[i] = group.admit(a.weights[i])
		group.count(a.weights[i])
	}
	return true
}

// byRow reports whether a single row can fire its group.
func (a *aggregator) byRow() bool {
	return a.counted != nil || a.trigger.byRow() || a.trigger.Every > 0 || a.discardsLate()
}

// discardsLate reports whether each row that comes after its window has closed is a result by itself.
func (a *aggregator) discardsLate() bool {
	return a.trigger.Discarding && a.timed() && a.spec.Close.Lateness > 0
}

// assignAlone gives row i to a group that single rows can fire. It does not take the row if the group must fire first.
func (a *aggregator) assignAlone(b *changelog.Batch, i int, g int32, weight int64) (taken, fired bool) {
	group, window := &a.work[g], a.spec.Close
	fired = a.discardsLate() && operator.Shift(group.end, -plan.Millisecond) <= a.ctx.Mark(window.Clock, b, i)
	if fired && group.pending > 0 {
		group.due = true
		return false, true
	}
	if window != nil && window.Passed != nil && !b.Cols[*window.Passed].IsTrue(i) {
		weight = 0
	}
	if a.trigger.Every > 0 && group.pending == 0 {
		a.ticks.Set(a.trigger.nextTick(a.ctx.Env.Now), a.keys.Hashes[i], a.keys.Key(i))
	}
	group.count(weight)
	a.groupOf, a.weights = append(a.groupOf, g), append(a.weights, weight)
	fired = fired || weight != 0 && a.trigger.fires(b, i, group.pending)
	if group.due = group.due || fired; a.counted != nil && b.Cols[window.End].IsTrue(i) {
		a.counted.close(i)
		return true, true
	}
	return true, fired
}

func (a *aggregator) begin(group workGroup) int32 {
	g := int32(len(a.work))
	*a.groups.Tag(group.id) = g
	a.work = append(a.work, group)
	a.fold.reserve(g)
	return g
}

// create begins the group of row i.
func (a *aggregator) create(id state.ID, b *changelog.Batch, i int) int32 {
	group := workGroup{id: id}
	switch {
	case a.timed():
		group.end = b.Cols[a.spec.Close.End].Words[i]
		a.closing.Set(operator.Shift(group.end, -plan.Millisecond), a.keys.Hashes[i], a.keys.Key(i))
	case !a.trigger.OnUpdate:
		a.open.Add(a.keys.Hashes[i], a.keys.Key(i))
	}
	if a.counted.enlist(i); !a.keys.Readable() {
		a.result = changelog.AppendRow(a.result[:0], a.keys.Vectors(), i)
		a.groups.Set(id, a.appendHead(a.stored[:0], &group, a.result, nil))
	}
	return a.begin(group)
}

func (a *aggregator) appendHead(dst []byte, group *workGroup, shown, result []byte) []byte {
	dst = changelog.AppendWord(changelog.AppendWord(changelog.AppendWord(dst, group.rows), group.pending), group.end)
	return changelog.AppendSpan(changelog.AppendSpan(dst, shown), result)
}

// read splits a group's stored value.
func (a *aggregator) read(id state.ID) (group workGroup, shown, result, states []byte) {
	value := a.groups.Value(id)
	if group.id = id; len(value) == 0 {
		return group, nil, nil, nil
	}
	group.rows, value = changelog.ReadWord(value)
	group.pending, value = changelog.ReadWord(value)
	group.end, value = changelog.ReadWord(value)
	shown, value = changelog.ReadSpan(value)
	result, states = changelog.ReadSpan(value)
	return group, shown, result, states
}

func (a *aggregator) load(id state.ID) int32 {
	group, _, _, states := a.read(id)
	group.due = a.timed() && operator.Shift(group.end, -plan.Millisecond) <= a.ctx.Reached(a.spec.Close.Clock)
	g := a.begin(group)
	a.fold.merge(g, states)
	return g
}

// find returns a group, loaded, or nil if there is none.
func (a *aggregator) find(h state.Hash, key []byte) *workGroup {
	id := a.groups.Find(h, key)
	if id == state.None {
		return nil
	}
	g := *a.groups.Tag(id)
	if int(g) >= len(a.work) || a.work[g].id != id {
		g = a.load(id)
	}
	return &a.work[g]
}

func (a *aggregator) foldRows(b *changelog.Batch) {
	if a.values.kept != nil {
		a.values.foldEvicting(a.groupOf, b, a.weights)
		return
	}
	a.values.fold(a.groupOf, b, a.weights)
}
