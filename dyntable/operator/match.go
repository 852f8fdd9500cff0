package operator

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator/pattern"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// match is [plan.Match]. For each partition it keeps the rows that wait for their time, and
// those from the start of the earliest match that is still possible, which WITHIN bounds.
type match struct {
	*timeOrder
	matcher *pattern.Matcher
	out     emitter
	// deadlines has a timer for each open attempt that WITHIN will end.
	deadlines *state.Timers
	// undecided has the partitions whose attempts only a row or the end of the input can end.
	undecided *state.Roster
}

func newMatch(c *Context) (op Operator, err error) {
	node := c.Node.Match
	m := &match{
		timeOrder: newTimeOrder(c, node.Time, node.PartitionBy, node.OrderBy), out: newEmitter(c),
		deadlines: c.State.Timers(), undecided: c.State.Roster(),
	}
	m.matcher, err = pattern.New(node, typesOf(c.Inputs[0]), c.State, c.Env, m.emit)
	m.deadlines.Warm = m.warm
	return m, err
}

func (m *match) Advance() error {
	if err := m.release(m); err != nil {
		return err
	}
	err := m.c.Fire(m.time.Clock, m.deadlines, func(_ int64, h state.Hash, key []byte) error { return m.decide(h, key) })
	if err == nil && m.c.Reached(m.time.Clock) == changelog.EndWatermark {
		err = m.undecided.Drain(m.decide)
	}
	if err != nil {
		return err
	}
	return m.out.flush()
}

// decide goes on with a partition that has no new rows.
func (m *match) decide(h state.Hash, key []byte) error {
	m.open(h, key)
	return m.close(h, key, m.c.Reached(m.time.Clock))
}

func (m *match) drop(h state.Hash, key []byte) error {
	m.matcher.Drop(h, key)
	m.undecided.Remove(h, key)
	return nil
}

func (m *match) warm(hashes []state.Hash) { m.matcher.Warm(hashes) }

func (m *match) open(h state.Hash, key []byte) { m.matcher.Open(h, key) }

func (m *match) add(row []byte, orderSize int) { m.matcher.Add(row[orderSize+arrivalBytes:]) }

func (m *match) close(h state.Hash, key []byte, upTo int64) error {
	was := m.matcher.Due()
	if err := m.matcher.Close(upTo); err != nil {
		return err
	}
	due := m.matcher.Due()
	if due == was {
		return nil
	}
	if was == state.Never {
		m.undecided.Remove(h, key)
	}
	switch due {
	case pattern.Idle:
	case state.Never:
		m.undecided.Add(h, key)
	default:
		m.deadlines.Set(due, h, key)
	}
	return nil
}

func (m *match) emit(rows *changelog.Batch, i int, measures []*changelog.Vector, failure *sqlerr.Error) error {
	if failure != nil {
		m.c.Out.Fail(failure, 1, rows.Cols, i)
		return nil
	}
	node, leading := m.c.Node.Match, len(m.out.Cols)-len(measures)
	for c, out := range m.out.Cols[:leading] {
		if node.AllRows {
			out.AppendFrom(rows.Cols[c], i)
		} else {
			out.AppendFrom(rows.Cols[node.PartitionBy[c]], i)
		}
	}
	for c, measure := range measures {
		m.out.Cols[leading+c].AppendFrom(measure, 0)
	}
	return m.out.endRow(1)
}
