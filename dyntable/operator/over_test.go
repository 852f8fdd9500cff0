package operator

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/plan"
)

func soloOver(t testing.TB, over *plan.Over, appendOnly bool) *solo {
	node := &plan.Node{Columns: bigintColumns(overWidth), Over: over}
	for _, call := range over.Calls {
		node.Columns = append(node.Columns, changelog.Column{Type: call.Type})
	}
	return newSolo(t, &plan.Node{Columns: bigintColumns(overWidth), AppendOnly: appendOnly}, node)
}

func checkOver(s *solo, seed uint64, rows [][]int64) {
	if got, missing := s.differences(modelOver(s.c.Node.Over, rows)); len(got)+len(missing) > 0 {
		node, _ := json.Marshal(s.c.Node.Over)
		s.t.Fatalf("seed %d, %s:\n got %v\nwant %v", seed, node, got, missing)
	}
}

func sometimesAbsent(random *rand.Rand, value int64) int64 {
	if random.IntN(4) == 0 {
		return absent
	}
	return value
}

func TestOverFollowsChanges(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 3))
		over := &plan.Over{PartitionBy: []int{overPartition}}
		if seed%8 > 0 {
			over.OrderBy = []changelog.SortKey{{Column: overSort, Descending: seed%3 == 0, NullsFirst: true}}
		}
		for range 1 + random.IntN(3)/2 {
			over.Calls = append(over.Calls, randomOverCall(random, over))
		}
		s, spread := soloOver(t, over, false), 1+random.Int64N(40)*int64(len(over.OrderBy))
		var live [][]int64
		for step, id := 0, int64(0); step < 14; step++ {
			for n := random.IntN(3) + 40*max(0, 1-step); n > 0; n-- {
				id++
				row := overRow(2+random.Int64N(8)/7, random.Int64N(spread), id,
					sometimesAbsent(random, random.Int64N(9)), sometimesAbsent(random, random.Int64N(5)-1))
				if len(over.OrderBy) > 0 && random.IntN(12) == 0 {
					row = overRow(2, absent, id, 1, 1)
				}
				copies := 1 + random.IntN(8)/7
				s.push(int64(copies), row)
				live = append(live, slices.Repeat([][]int64{row}, copies)...)
			}
			for range random.IntN(3) {
				i := random.IntN(len(live))
				s.push(-1, live[i])
				live = slices.Delete(live, i, i+1)
			}
			s.step(0)
			checkOver(s, seed, live)
			if random.IntN(3) == 0 {
				s.restart()
			}
		}
		s.push(-1, live...)
		if s.step(0); len(s.rows) > 0 || s.stateBytes() > 0 {
			t.Fatalf("seed %d: %d rows and %d bytes of state are left", seed, len(s.rows), s.stateBytes())
		}
	}
}

func inTimeOrder(calls ...plan.OverCall) *plan.Over {
	return &plan.Over{
		PartitionBy: []int{overPartition}, OrderBy: []changelog.SortKey{{Column: overSort}},
		Time: &plan.Time{Column: overSort, Clock: plan.EventTime}, Calls: calls,
	}
}

func TestOverInTimeOrder(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 4))
		over := inTimeOrder()
		for range 1 + random.IntN(3)/2 {
			over.Calls = append(over.Calls, randomOverCall(random, over))
		}
		s, offset, pace := soloOver(t, over, true), random.Int64N(4), 1+random.Int64N(3)
		var kept [][]int64
		watermark := int64(-1)
		for id := range int64(70) {
			row := overRow(random.Int64N(2), id/pace+random.Int64N(6), id, sometimesAbsent(random, random.Int64N(9)), offset)
			if s.push(1, row); row[overSort] > watermark {
				kept = append(kept, row)
			}
			if random.IntN(4) == 0 {
				watermark = id / pace
				s.step(watermark)
				s.restart()
			}
		}
		s.step(watermark)
		checkOver(s, seed, slices.DeleteFunc(slices.Clone(kept), func(row []int64) bool { return row[overSort] > watermark }))
		s.step(changelog.EndWatermark)
		if checkOver(s, seed, kept); s.late != 70-len(kept) {
			t.Fatalf("seed %d: %d rows were counted as late, and %d kept", seed, s.late, len(kept))
		}
	}
}

func overCall(name string, frame plan.Frame) plan.OverCall {
	return plan.OverCall{Call: aggregate.Call{Name: name, Args: []int{overValue}, Type: changelog.Int8.Type()}, Frame: frame}
}

var (
	runningFrame = plan.Frame{Unit: "range", Start: plan.Bound{Unbounded: true}}
	wholeFrame   = plan.Frame{Unit: "rows", Start: plan.Bound{Unbounded: true}, End: plan.Bound{Unbounded: true}}
	lastTenFrame = plan.Frame{Unit: "rows", Start: plan.Bound{Offset: -9}}
	recentFrame  = plan.Frame{Unit: "range", Start: plan.Bound{Value: new(overEarlier)}}
)

func TestOverInTimeOrderKeepsBoundedState(t *testing.T) {
	skipping := overCall("last_value", runningFrame)
	skipping.IgnoreNulls = true
	for name, test := range map[string]struct {
		over       *plan.Over
		rowsPerKey int64
	}{
		"one key": {inTimeOrder(overCall("sum", runningFrame), overCall("max", lastTenFrame), overCall("lag", runningFrame),
			overCall("first_value", runningFrame), skipping), 1 << 40},
		"passing keys": {inTimeOrder(overCall("min", recentFrame)), 5},
	} {
		s := soloOver(t, test.over, true)
		var early int64
		for n := range int64(10_000) {
			s.push(1, overRow(n/test.rowsPerKey, n, n, n, 1))
			if s.step(n - 3); n == 999 {
				early = s.stateBytes()
			}
		}
		if s.stateBytes() > early*5/4 {
			t.Errorf("%s: state grew from %d to %d bytes", name, early, s.stateBytes())
		}
	}
}

func TestOverEmitsOnlyNetChanges(t *testing.T) {
	over := inTimeOrder(overCall("row_number", runningFrame), overCall("max", wholeFrame))
	over.Time = nil
	s := soloOver(t, over, false)
	for n := range int64(100) {
		s.push(1, overRow(0, n, n, n, 1))
	}
	s.step(0)
	s.emitted = 0
	s.push(-1, overRow(0, 5, 5, 5, 1), overRow(0, 7, 7, 7, 1))
	s.push(1, overRow(0, 5, 5, 5, 1), overRow(0, 7, 7, 8, 1))
	if s.step(0); s.emitted != 2 {
		t.Errorf("the update of one row made %d changes", s.emitted)
	}
}

// BenchmarkOverChange inserts and then deletes one row, in partitions of two sizes.
func BenchmarkOverChange(b *testing.B) {
	for _, test := range []struct {
		name    string
		call    plan.OverCall
		percent int64
	}{
		{"moving sum", overCall("sum", lastTenFrame), 50}, {"moving max", overCall("max", recentFrame), 50},
		{"lag", overCall("lag", runningFrame), 50}, {"partition max", overCall("max", wholeFrame), 50},
		{"end of running sum", overCall("sum", runningFrame), 100}, {"end of rank", overCall("rank", runningFrame), 100},
	} {
		for _, size := range []int64{10_000, 1_000_000} {
			b.Run(fmt.Sprint(test.name, "/", size), func(b *testing.B) {
				over := inTimeOrder(test.call)
				over.Time = nil
				s := soloOver(b, over, false)
				s.rows = nil
				rows := make([][]int64, size)
				for n := range size {
					rows[n] = overRow(0, n, n, n%100, 1)
				}
				s.push(1, rows...)
				s.step(0)
				row := overRow(0, size*test.percent/100, -1, 7, 1)
				for weight := int64(1); b.Loop(); weight = -weight {
					s.push(weight, row)
					s.step(0)
				}
			})
		}
	}
}
