// Package operatortest runs one operator by itself, on rows of integers.
package operatortest

import (
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// Solo drives one operator with one input, and sums what it emits.
type Solo struct {
	T       testing.TB
	Context *operator.Context
	shard   *state.Shard
	op      operator.Operator
	// Rows has the weight of each row, as text, and of each failure, as its code. A benchmark makes it nil.
	Rows              map[string]int64
	Emitted, LateRows int
}

// Null stands for NULL in a row of integers.
const Null = -1 << 62

// New makes the operator of a node.
func New(t testing.TB, input, node *plan.Node) *Solo {
	s := &Solo{T: t, shard: state.NewScratch(), Rows: map[string]int64{}}
	s.Context = &operator.Context{
		Node: node, Inputs: []*plan.Node{input}, Env: &expr.Env{Zone: time.UTC}, Out: s,
		Progress: &operator.Progress{Watermark: changelog.NoWatermark, Ended: []bool{false}},
	}
	s.Restart()
	return s
}

// Restart makes a new operator, which knows only what the old one left in its state.
func (s *Solo) Restart() {
	if _, err := s.shard.Freeze(1, func([]byte) error { return nil }); err != nil {
		s.T.Fatal(err)
	}
	s.Context.State = s.shard.Scope(0)
	var err error
	if s.op, err = factory.New(s.Context); err != nil {
		s.T.Fatal(err)
	}
}

// Bigints returns n columns.
func Bigints(n int) []changelog.Column {
	return slices.Repeat([]changelog.Column{{Type: changelog.Int8.Type()}}, n)
}

// Push gives the operator some rows, each with a weight.
func (s *Solo) Push(weight int64, rows ...[]int64) {
	b := changelog.NewBatch(s.Context.InputTypes(0))
	for _, row := range rows {
		for c, value := range row {
			if value == Null {
				b.Cols[c].AppendNull()
			} else {
				b.Cols[c].AppendInt(value)
			}
		}
		b.EndRow(weight)
	}
	if err := s.op.Push(0, b); err != nil {
		s.T.Fatal(err)
	}
}

// Step ends a step at a watermark.
func (s *Solo) Step(watermark int64) {
	s.Context.Progress.Watermark, s.Context.Progress.Ended[0] = watermark, watermark == changelog.EndWatermark
	var err error
	if op, ok := s.op.(operator.Advancer); ok {
		err = op.Advance()
	}
	if op, ok := s.op.(operator.Flusher); ok && err == nil {
		err = op.Flush()
	}
	if err != nil {
		s.T.Fatal(err)
	}
}

// StateBytes returns the size of the operator's state.
func (s *Solo) StateBytes() int64 {
	size, _ := s.Context.State.Size()
	return size
}

func (s *Solo) count(row string, weight int64) {
	s.Emitted++
	if s.Rows[row] += weight; s.Rows[row] < 0 {
		s.T.Fatalf("%s was retracted without being there", row)
	} else if s.Rows[row] == 0 {
		delete(s.Rows, row)
	}
}

func (s *Solo) Emit(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		if s.Rows == nil {
			break
		}
		s.count(pgtext.Row(b.Cols, i, time.UTC), weight)
	}
	return nil
}

func (s *Solo) Fail(err *sqlerr.Error, weight int64, _ []*changelog.Vector, _ int) {
	s.count(string(err.Code), weight)
}

func (s *Solo) Late(*changelog.Batch, int) { s.LateRows++ }
func (s *Solo) WakeAt(int64)               {}

// Differences lists the rows whose weights are not the wanted ones.
func (s *Solo) Differences(want map[string]int64) (got, missing []string) {
	for _, row := range slices.Sorted(maps.Keys(s.Rows)) {
		if s.Rows[row] != want[row] {
			got = append(got, row)
		}
	}
	for _, row := range slices.Sorted(maps.Keys(want)) {
		if s.Rows[row] != want[row] {
			missing = append(missing, row)
		}
	}
	return got, missing
}

// Show returns the text of a value, as it is in a row.
func Show(value int64) string {
	if value == Null {
		return ""
	}
	return strconv.FormatInt(value, 10)
}
