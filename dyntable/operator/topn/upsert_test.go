package topn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"streamsql/dyntable/operator/operatortest"
	"streamsql/dyntable/plan"
)

func newUpsert(t testing.TB) *operatortest.Solo {
	columns := operatortest.Bigints(2)
	return operatortest.New(t, &plan.Node{Columns: columns}, &plan.Node{Columns: columns, Keyed: true, Key: []int{0}, Upsert: &plan.Upsert{}})
}

// Keys grow to hundreds of rows and shrink to none, so their index is built and dropped several times.
func TestUpsertShowsTheLatestLiveRow(t *testing.T) {
	for seed := range uint64(8) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newUpsert(t)
		var live [3][]int64
		for i := 0; i < 6000 || len(live[0])+len(live[1])+len(live[2]) > 0; i++ {
			key := random.Int64N(3)
			rows := &live[key]
			if growing := i < 6000 && i/500%3 == 0; random.IntN(5) == 0 != growing {
				value, copies := random.Int64N(10+40*int64(seed)), 1+random.IntN(2)
				*rows = append(*rows, slices.Repeat([]int64{value}, copies)...)
				s.Push(int64(copies), []int64{key, value})
			} else if len(*rows) > 0 {
				value, copies := (*rows)[random.IntN(len(*rows))], int64(0)
				for ; copies < 3 && slices.Contains(*rows, value); copies++ {
					oldest := slices.Index(*rows, value)
					*rows = slices.Delete(*rows, oldest, oldest+1)
				}
				s.Push(-copies, []int64{key, value})
			}
			if random.IntN(200) == 0 {
				s.Restart()
			}
			want := map[string]int64{}
			for key, rows := range live {
				if len(rows) > 0 {
					want[fmt.Sprintf("(%d,%d)", key, rows[len(rows)-1])] = 1
				}
			}
			if got, missing := s.Differences(want); got != nil || missing != nil {
				t.Fatalf("seed %d, change %d: got %v, want %v", seed, i, got, missing)
			}
		}
		if s.Restart(); s.StateBytes() != 0 {
			t.Errorf("seed %d: %d bytes of state without a row", seed, s.StateBytes())
		}
	}
}

// BenchmarkUpsertCrowdedKey retracts the newest row of a key with 100,000.
func BenchmarkUpsertCrowdedKey(b *testing.B) {
	s := newUpsert(b)
	s.Rows = nil
	for value := range int64(100_000) {
		s.Push(1, []int64{0, value})
	}
	s.Push(-1, []int64{0, 0})
	for b.Loop() {
		s.Push(1, []int64{0, -1})
		s.Push(-1, []int64{0, -1})
	}
}
