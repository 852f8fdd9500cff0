package operator

import (
	"maps"
	"slices"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// solo drives one operator with one input, and sums what it emits.
type solo struct {
	t     testing.TB
	c     *Context
	shard *state.Shard
	op    Operator
	// rows has the weight of each row, as text, and of each failure, as its code. A benchmark makes it nil.
	rows          map[string]int64
	emitted, late int
}

// absent stands for NULL in a row of integers.
const absent = -1 << 62

func newSolo(t testing.TB, input, node *plan.Node) *solo {
	s := &solo{t: t, shard: state.NewScratch(), rows: map[string]int64{}}
	s.c = &Context{
		Node: node, Inputs: []*plan.Node{input}, Env: &expr.Env{Zone: time.UTC}, Out: s,
		Progress: &Progress{Watermark: changelog.NoWatermark, Ended: []bool{false}},
	}
	s.restart()
	return s
}

// restart makes a new operator, which knows only what the old one left in its state.
func (s *solo) restart() {
	if _, err := s.shard.Freeze(1, func([]byte) error { return nil }); err != nil {
		s.t.Fatal(err)
	}
	s.c.State = s.shard.Scope(0)
	var err error
	if s.op, err = New(s.c); err != nil {
		s.t.Fatal(err)
	}
}

func bigintColumns(n int) []changelog.Column {
	return slices.Repeat([]changelog.Column{{Type: changelog.Int8.Type()}}, n)
}

func (s *solo) push(weight int64, rows ...[]int64) {
	b := changelog.NewBatch(changelog.TypesOf(s.c.Inputs[0].Columns))
	for _, row := range rows {
		for c, value := range row {
			if value == absent {
				b.Cols[c].AppendNull()
			} else {
				b.Cols[c].AppendInt(value)
			}
		}
		b.EndRow(weight)
	}
	if err := s.op.Push(0, b); err != nil {
		s.t.Fatal(err)
	}
}

func (s *solo) step(watermark int64) {
	s.c.Progress.Watermark, s.c.Progress.Ended[0] = watermark, watermark == changelog.EndWatermark
	var err error
	if op, ok := s.op.(Advancer); ok {
		err = op.Advance()
	}
	if op, ok := s.op.(Flusher); ok && err == nil {
		err = op.Flush()
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *solo) stateBytes() int64 {
	size, _ := s.c.State.Size()
	return size
}

func (s *solo) count(row string, weight int64) {
	s.emitted++
	if s.rows[row] += weight; s.rows[row] < 0 {
		s.t.Fatalf("%s was retracted without being there", row)
	} else if s.rows[row] == 0 {
		delete(s.rows, row)
	}
}

func (s *solo) Emit(b *changelog.Batch) error {
	for i, weight := range b.Weights {
		if s.rows == nil {
			break
		}
		s.count(pgtext.Row(b.Cols, i, time.UTC), weight)
	}
	return nil
}

func (s *solo) Fail(err *sqlerr.Error, weight int64, _ []*changelog.Vector, _ int) {
	s.count(string(err.Code), weight)
}

func (s *solo) Late(*changelog.Batch, int) { s.late++ }
func (s *solo) WakeAt(int64)               {}

// differences lists the rows whose weights are not the wanted ones.
func (s *solo) differences(want map[string]int64) (got, missing []string) {
	for _, row := range slices.Sorted(maps.Keys(s.rows)) {
		if s.rows[row] != want[row] {
			got = append(got, row)
		}
	}
	for _, row := range slices.Sorted(maps.Keys(want)) {
		if s.rows[row] != want[row] {
			missing = append(missing, row)
		}
	}
	return got, missing
}
