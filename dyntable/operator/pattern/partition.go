package pattern

import (
	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

func (m *matcher) Advance() error {
	if err := m.Release(m); err != nil {
		return err
	}
	clock := m.node.Time.Clock
	err := m.ctx.Fire(clock, m.deadlines, func(_ int64, h state.Hash, key []byte) error { return m.decide(h, key) })
	if err == nil && m.ctx.Reached(clock) == changelog.EndWatermark {
		err = m.undecided.Drain(m.decide)
	}
	if err != nil {
		return err
	}
	return m.out.Flush()
}

// decide goes on with a partition that has no new rows.
func (m *matcher) decide(h state.Hash, key []byte) error {
	m.Open(h, key)
	return m.Close(h, key, m.ctx.Reached(m.node.Time.Clock))
}

func (m *matcher) Warm(hashes []state.Hash) {
	m.memos.Warm(hashes)
	m.rows.Warm(hashes)
}

func (m *matcher) Open(h state.Hash, key []byte) {
	memo, ok := m.memos.Get(h, key)
	var first, end int64
	if m.matchNumber, m.due = 1, idle; ok {
		first, memo = changelog.ReadWord(memo)
		end, memo = changelog.ReadWord(memo)
		m.matchNumber, memo = changelog.ReadWord(memo)
		m.due, memo = changelog.ReadWord(memo)
		m.restore(memo)
	} else {
		m.begin(0)
	}
	m.open(m.rows.Open(h, key), first, end)
}

func (m *matcher) Add(row []byte, orderSize int) { m.add(row[orderSize+operator.ArrivalSize:]) }

func (m *matcher) Close(h state.Hash, key []byte, reached int64) error {
	was := m.due
	if err := m.search(reached); err != nil {
		return err
	}
	if m.store(h, key); m.due == was {
		return nil
	}
	if was == state.Never {
		m.undecided.Remove(h, key)
	}
	switch m.due {
	case idle:
	case state.Never:
		m.undecided.Add(h, key)
	default:
		m.deadlines.Set(m.due, h, key)
	}
	return nil
}

func (m *matcher) store(h state.Hash, key []byte) {
	if m.keep(m.start - m.behind); m.first == m.end && !m.numbered {
		m.memos.Remove(h, key)
		return
	}
	m.memo = changelog.AppendWord(changelog.AppendWord(m.memo[:0], m.first), m.end)
	m.memo = m.appendTo(changelog.AppendWord(changelog.AppendWord(m.memo, m.matchNumber), m.due))
	m.memos.Put(h, key, m.memo)
}

func (m *matcher) Drop(h state.Hash, key []byte) error {
	m.rows.Open(h, key).Clear()
	m.memos.Remove(h, key)
	m.undecided.Remove(h, key)
	return nil
}

// emit takes an output row: decoded row i, which is the match's last unless all are asked
// for, and the one value of each of measures. With a failure there are no measures.
func (m *matcher) emit(i int, measures []*changelog.Vector, failure *sqlerr.Error) error {
	if failure != nil {
		m.ctx.Out.Fail(failure, 1, m.decoded.Cols, i)
		return nil
	}
	leading := len(m.out.Cols) - len(measures)
	for c, out := range m.out.Cols[:leading] {
		if m.node.AllRows {
			out.AppendFrom(m.decoded.Cols[c], i)
		} else {
			out.AppendFrom(m.decoded.Cols[m.node.PartitionBy[c]], i)
		}
	}
	for c, measure := range measures {
		m.out.Cols[leading+c].AppendFrom(measure, 0)
	}
	return m.out.End(1)
}
