package topn

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
)

// maxCompared is the last row number up to which a top-N compares all that a partition showed with all that it shows.
const maxCompared = 128

// sweeps reports whether a partition of a top-N may show many rows, by its range or by ties.
func sweeps(c *operator.Context) bool {
	spec := c.Node.TopN
	return !c.OneOff && spec.Close == nil && (spec.Ranking != plan.RowNumber || spec.Last > maxCompared)
}

// sweep is a top-N that visits only the rows whose output changes. It gathers a step's changes, and
// applies them in order. The rows between two changes have all moved by the same number of ranks:
// often none, and otherwise it matters only at the ends of the range, unless the rank is shown.
//
// It works on runs: the rows that tie or, for row_number, the copies of a row.
type sweep struct {
	*topN
	// orders has, for dense_rank, each partition's distinct sort keys.
	orders *state.Sorted

	changes operator.Changes
	net     *operator.Net
	// sorted are the rows of the partition being settled, and ranked the set whose positions are ranks.
	sorted, ranked state.Set
	bound, run     []byte
}

func newSweep(t *topN) *sweep {
	return &sweep{topN: t, orders: t.ctx.State.Sorted(), net: operator.NewNet(t.ctx.Types())}
}

func (s *sweep) Push(_ int, b *changelog.Batch) error {
	s.keys.Encode(b)
	s.rows.Warm(s.keys.Hashes)
	s.ttl.Touch(s.keys)
	for i, weight := range b.Weights {
		h, key := s.keys.Hashes[i], s.keys.Key(i)
		if _, ok := s.place(s.rows.Open(h, key), b, i); !ok {
			continue
		}
		if s.changes.Add(h, key, s.order, b.Cols, i, weight); s.changes.Len() >= operator.MaxGathered || s.ctx.Versions && s.appendOnly {
			if err := s.settle(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sweep) Flush() error {
	if err := s.settle(); err != nil {
		return err
	}
	return s.ttl.Expire(func(h state.Hash, key []byte) error {
		s.rows.Open(h, key).Clear()
		s.orders.Open(h, key).Clear()
		return nil
	})
}

// runLength returns how much of an item's key and value names its run.
func (s *sweep) runLength(item state.Item) int {
	if s.spec.Ranking == plan.RowNumber {
		return len(item.Key) + len(item.Value)
	}
	return len(s.orderOf(item))
}

// runOf returns the name of a change's run.
func (s *sweep) runOf(c operator.Change) []byte {
	item := s.changes.Item(c)
	return item[:s.runLength(state.Item{Key: item[:c.OrderSize], Value: item[c.OrderSize:]})]
}

// rowOf returns the row of a change.
func (s *sweep) rowOf(c operator.Change) []byte { return s.changes.Item(c)[c.OrderSize:] }

// settle applies the gathered changes, partition by partition.
func (s *sweep) settle() error {
	err := s.changes.Drain(func(h state.Hash, key []byte, changes []operator.Change) error {
		s.open(h, key)
		if s.settlePartition(changes); s.net.Len() < changelog.BatchRows {
			return nil
		}
		return s.net.Drain(s.ctx.Out.Emit)
	})
	if err != nil || s.net.Len() == 0 {
		return err
	}
	return s.net.Drain(s.ctx.Out.Emit)
}

func (s *sweep) open(h state.Hash, key []byte) {
	s.sorted = s.rows.Open(h, key)
	if s.ranked = s.sorted; s.spec.Ranking != plan.DenseRank {
		return
	}
	if s.ranked = s.orders.Open(h, key); s.ranked.Len() == 0 { // A checkpoint may hold rows without their orders.
		s.sorted.Ascend(nil, func(item state.Item) bool {
			s.ranked.Put(s.orderOf(item), nil)
			return true
		})
	}
}

// settlePartition takes the runs in order. Only what precedes a run decides its rank, so the later changes can wait.
func (s *sweep) settlePartition(changes []operator.Change) {
	// The runs before position are done, and moved is how many ranks those after it have gone down.
	var position, moved int64
	for len(changes) > 0 {
		run, n := s.runOf(changes[0]), 1
		for n < len(changes) && bytes.HasPrefix(s.changes.Item(changes[n]), run) {
			n++
		}
		if min(position, position-moved) >= s.spec.Last {
			if s.appendOnly {
				break
			}
			s.store(changes[:n], run)
		} else {
			first := s.ranked.Rank(run)
			s.noteMoved(position, first, moved)
			grown := s.store(changes[:n], run)
			s.noteRun(run, first, moved, changes[:n])
			position, moved = s.after(s.ranked, run), moved+grown
		}
		changes = changes[n:]
	}
	if s.noteMoved(position, s.ranked.Len(), moved); s.appendOnly {
		s.dropUnranked()
	}
}

// store applies the changes to a run, and returns how many more ranks it takes. A retraction of what is not there loses its weight.
func (s *sweep) store(changes []operator.Change, run []byte) (grown int64) {
	for i, c := range changes {
		item := s.changes.Item(c)
		changes[i].Weight = max(c.Weight, -s.sorted.Add(item[:c.OrderSize], item[c.OrderSize:], c.Weight))
		grown += changes[i].Weight
	}
	switch {
	case s.spec.Ranking != plan.DenseRank:
		return grown
	case grown > 0 && s.ranked.Put(run, nil):
		return 1
	case grown < 0 && s.after(s.sorted, run) == s.sorted.Rank(run) && s.ranked.Delete(run):
		return -1
	}
	return 0
}

// after returns the position in a set that follows a run.
func (s *sweep) after(set state.Set, run []byte) int64 {
	s.bound = append(s.bound[:0], run...)
	if bound := state.After(s.bound); bound != nil {
		return set.Rank(bound)
	}
	return set.Len()
}

// runAt returns the run that has a position in s.ranked, lent until the next call.
func (s *sweep) runAt(position int64) []byte {
	item, _, _ := s.ranked.At(position)
	if s.run = append(append(s.run[:0], item.Key...), item.Value...); s.spec.Ranking == plan.DenseRank {
		return s.run
	}
	return s.run[:s.runLength(item)]
}

// noteMoved notes what moving does to the output of the runs from one position up to another.
func (s *sweep) noteMoved(from, to, moved int64) {
	if moved == 0 {
		return
	}
	up, down := min(moved, 0), max(moved, 0)
	spans := [2][2]int64{{s.spec.Offset + up, s.spec.Offset + down}, {s.spec.Last + up, s.spec.Last + down}}
	if s.spec.WithRank {
		spans[0][1] = spans[1][1]
	}
	for _, span := range spans {
		for from = max(from, span[0]); from < min(to, span[1]); {
			run := s.runAt(from)
			s.noteRun(run, s.ranked.Rank(run), moved, nil)
			from = s.after(s.ranked, run)
		}
	}
}

// noteRun notes the change in the output of a run that is now at a position, and to which some changes have been applied.
func (s *sweep) noteRun(run []byte, position, moved int64, changes []operator.Change) {
	now, before := position+1, position+1-moved
	if s.spec.Ranking == plan.RowNumber {
		item, _, _ := s.sorted.At(position)
		if s.after(s.sorted, run) == position {
			item = state.Item{Value: s.rowOf(changes[0])}
		}
		had := item.Count
		if len(changes) > 0 {
			had -= changes[0].Weight
		}
		s.noteCopies(item.Value, before, before+had, now, now+item.Count, -1)
		s.noteCopies(item.Value, now, now+item.Count, before, before+had, 1)
		return
	}
	if before, now = s.shownRank(before), s.shownRank(now); before != now {
		s.sorted.Ascend(run, func(item state.Item) bool {
			tied := bytes.Equal(s.orderOf(item), run)
			if tied {
				s.note(item.Value, before, -item.Count)
				s.note(item.Value, now, item.Count)
			}
			return tied
		})
	}
	for _, c := range changes {
		s.note(s.rowOf(c), before, c.Weight)
	}
}

// shownRank returns 0 for a rank outside the range, and 1 for any within it if the rank is not emitted.
func (s *sweep) shownRank(rank int64) int64 {
	switch {
	case rank <= s.spec.Offset || rank > s.spec.Last:
		return 0
	case s.spec.WithRank:
		return rank
	}
	return 1
}

// noteCopies notes, with a sign, the copies of a row that have the numbers from one up to another.
// If numbers are emitted it leaves out those that the row has both before and after the change.
func (s *sweep) noteCopies(row []byte, from, to, otherFrom, otherTo, sign int64) {
	if from, to = max(from, s.spec.Offset+1), min(to, s.spec.Last+1); !s.spec.WithRank {
		s.note(row, 1, sign*max(to-from, 0))
		return
	}
	for _, span := range [2][2]int64{{from, min(to, otherFrom)}, {max(from, otherTo), to}} {
		for number := span[0]; number < span[1]; number++ {
			s.note(row, number, sign)
		}
	}
}

// note adds to the output, unless rank is 0.
func (s *sweep) note(row []byte, rank, weight int64) {
	if rank == 0 || weight == 0 {
		return
	}
	if s.row = append(s.row[:0], row...); s.spec.WithRank {
		s.row = changelog.AppendWord(s.row, rank)
	}
	s.net.AddRow(s.row, weight)
}

// dropUnranked drops the rows that an append-only input can never bring back into the range.
func (s *sweep) dropUnranked() {
	if s.ranked.Len() <= s.spec.Last {
		return
	}
	keep := s.spec.Last
	if s.spec.Ranking != plan.RowNumber {
		keep = s.after(s.sorted, s.runAt(s.spec.Last-1))
	}
	for surplus := s.sorted.Len() - keep; surplus > 0; {
		surplus -= s.sorted.DropLast(surplus)
	}
	for s.spec.Ranking == plan.DenseRank && s.ranked.Len() > s.spec.Last {
		s.ranked.DropLast(1)
	}
}
