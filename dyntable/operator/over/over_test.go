package over_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator/operatortest"
	"streamsql/dyntable/plan"
)

func soloOver(t testing.TB, over *plan.Over, appendOnly bool) *operatortest.Solo {
	node := &plan.Node{Columns: operatortest.Bigints(overWidth), Over: over}
	for _, call := range over.Calls {
		node.Columns = append(node.Columns, changelog.Column{Type: call.Type})
	}
	return operatortest.New(t, &plan.Node{Columns: operatortest.Bigints(overWidth), AppendOnly: appendOnly}, node)
}

func checkOver(s *operatortest.Solo, seed uint64, rows [][]int64) {
	if got, missing := s.Differences(modelOver(s.Context.Node.Over, rows)); len(got)+len(missing) > 0 {
		node, _ := json.Marshal(s.Context.Node.Over)
		s.T.Fatalf("seed %d, %s:\n got %v\nwant %v", seed, node, got, missing)
	}
}

func sometimesAbsent(random *rand.Rand, value int64) int64 {
	if random.IntN(4) == 0 {
		return operatortest.Null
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
					row = overRow(2, operatortest.Null, id, 1, 1)
				}
				copies := 1 + random.IntN(8)/7
				s.Push(int64(copies), row)
				live = append(live, slices.Repeat([][]int64{row}, copies)...)
			}
			for range random.IntN(3) {
				i := random.IntN(len(live))
				s.Push(-1, live[i])
				live = slices.Delete(live, i, i+1)
			}
			s.Step(0)
			checkOver(s, seed, live)
			if random.IntN(3) == 0 {
				s.Restart()
			}
		}
		s.Push(-1, live...)
		if s.Step(0); len(s.Rows) > 0 || s.StateBytes() > 0 {
			t.Fatalf("seed %d: %d rows and %d bytes of state are left", seed, len(s.Rows), s.StateBytes())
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
			if s.Push(1, row); row[overSort] > watermark {
				kept = append(kept, row)
			}
			if random.IntN(4) == 0 {
				watermark = id / pace
				s.Step(watermark)
				s.Restart()
			}
		}
		s.Step(watermark)
		checkOver(s, seed, slices.DeleteFunc(slices.Clone(kept), func(row []int64) bool { return row[overSort] > watermark }))
		s.Step(changelog.EndWatermark)
		if checkOver(s, seed, kept); s.LateRows != 70-len(kept) {
			t.Fatalf("seed %d: %d rows were counted as late, and %d kept", seed, s.LateRows, len(kept))
		}
	}
}

// A read may follow a write within the millisecond, so the row must not wait for the clock.
func TestOverByProcessingTimeDoesNotWait(t *testing.T) {
	running := plan.Frame{Unit: "rows", Start: plan.Bound{Unbounded: true}}
	over := inTimeOrder(overCall("sum", running), overCall("max", lastTenFrame), overCall("lag", running), overCall("row_number", running))
	over.Time.Clock, over.OrderBy = plan.ProcessingTime, over.OrderBy[:1]
	s := soloOver(t, over, true)
	var rows [][]int64
	for id := range int64(60) {
		s.Context.Env.Now = id / 7 * plan.Millisecond
		rows = append(rows, overRow(id%2, s.Context.Env.Now, id, id*5%9, 1))
		s.Push(1, rows[id])
		s.Step(changelog.NoWatermark)
		checkOver(s, uint64(id), rows)
		s.Restart()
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
			s.Push(1, overRow(n/test.rowsPerKey, n, n, n, 1))
			if s.Step(n - 3); n == 999 {
				early = s.StateBytes()
			}
		}
		if s.StateBytes() > early*5/4 {
			t.Errorf("%s: state grew from %d to %d bytes", name, early, s.StateBytes())
		}
	}
}

func TestOverEmitsOnlyNetChanges(t *testing.T) {
	over := inTimeOrder(overCall("row_number", runningFrame), overCall("max", wholeFrame))
	over.Time = nil
	s := soloOver(t, over, false)
	for n := range int64(100) {
		s.Push(1, overRow(0, n, n, n, 1))
	}
	s.Step(0)
	s.Emitted = 0
	s.Push(-1, overRow(0, 5, 5, 5, 1), overRow(0, 7, 7, 7, 1))
	s.Push(1, overRow(0, 5, 5, 5, 1), overRow(0, 7, 7, 8, 1))
	if s.Step(0); s.Emitted != 2 {
		t.Errorf("the update of one row made %d changes", s.Emitted)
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
				s.Rows = nil
				rows := make([][]int64, size)
				for n := range size {
					rows[n] = overRow(0, n, n, n%100, 1)
				}
				s.Push(1, rows...)
				s.Step(0)
				row := overRow(0, size*test.percent/100, -1, 7, 1)
				for weight := int64(1); b.Loop(); weight = -weight {
					s.Push(weight, row)
					s.Step(0)
				}
			})
		}
	}
}
