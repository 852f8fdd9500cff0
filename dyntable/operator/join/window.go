package join

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// windowJoin keeps each side's rows until their window closes, and then runs a
// one-off join over them.
type windowJoin struct {
	ctx     *operator.Context
	windows *[2]plan.Close
	keys    [2]*state.Keys
	waiting [2]*state.Timers

	inner    *join
	progress operator.Progress
	closed   [2]*changelog.Batch
	open     []int32
	payload  []byte
}

func newWindowJoin(c *operator.Context) (operator.Operator, error) {
	spec := c.Node.Join
	j := &windowJoin{ctx: c, windows: spec.Close, progress: operator.Progress{Ended: make([]bool, 2)}}
	for s, input := range c.Inputs {
		j.keys[s], j.waiting[s] = state.NewKeys(input.Columns, spec.Keys[s]), c.State.Timers()
		j.closed[s] = changelog.NewBatch(changelog.TypesOf(input.Columns))
	}
	once := *c
	once.State, once.Progress, once.OneOff, once.TTL = state.NewScratch().Scope(0), &j.progress, true, 0
	var err error
	j.inner, err = newJoin(&once, spec)
	return j, err
}

func (j *windowJoin) Push(input int, b *changelog.Batch) error {
	keys, ends := j.keys[input], b.Cols[j.windows[input].End].Words
	keys.Hash(b)
	if j.open = j.ctx.OpenRows(j.open, j.windows[input], b); len(j.open) < b.Len() {
		j.countOvertaken(b, ends)
	}
	for _, i := range j.open {
		j.payload = changelog.AppendRow(changelog.AppendWord(j.payload[:0], b.Weights[i]), b.Cols, int(i))
		j.waiting[input].Set(operator.Shift(ends[i], -plan.Millisecond), keys.Hashes[i], j.payload)
	}
	return nil
}

// countOvertaken counts the rows that are in time for their own input, and so have not been counted, but
// whose window the other input closed while theirs was idle.
func (j *windowJoin) countOvertaken(b *changelog.Batch, ends []int64) {
	for i, end := range ends {
		if last := operator.Shift(end, -plan.Millisecond); last <= j.ctx.Progress.Watermark && (len(b.Marks) == 0 || last > b.Marks[i]) {
			j.ctx.Out.Late(b, i)
		}
	}
}

func (j *windowJoin) Advance() error {
	due := min(j.waiting[0].Earliest(), j.waiting[1].Earliest()) <= j.ctx.Reached(j.windows[0].Clock)
	// With the right side in first, the left needs no storing.
	for _, input := range []int{1, 0} {
		j.progress.Ended[1] = input == 0
		if err := j.feed(input); err != nil {
			return err
		}
	}
	if !due {
		return nil
	}
	defer j.inner.ctx.State.Reset()
	return j.inner.Flush()
}

// feed gives the inner join one side's rows of the windows that have closed.
func (j *windowJoin) feed(input int) error {
	b := j.closed[input]
	push := func() error {
		defer b.Reset()
		return j.inner.Push(input, b)
	}
	err := j.ctx.Fire(j.windows[0].Clock, j.waiting[input], func(_ int64, _ state.Hash, payload []byte) error {
		weight, row := changelog.ReadWord(payload)
		changelog.ReadRow(b.Cols, row)
		if b.EndRow(weight); b.Full() {
			return push()
		}
		return nil
	})
	if err != nil || b.Len() == 0 {
		return err
	}
	return push()
}
