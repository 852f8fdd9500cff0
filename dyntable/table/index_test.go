package table

import (
	"maps"
	"math/rand/v2"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
)

const testIndex = 7

var pair = []changelog.Type{changelog.Int8.Type(), changelog.Int8.Type()}

// definitions returns a relation of two columns without and with an index on the second.
func definitions(r catalog.Relation, unique bool) (plain, indexed *catalog.Relation) {
	r.Columns = make([]catalog.Column, len(pair))
	for i := range pair {
		r.Columns[i].Type = pair[i]
	}
	with := r
	with.Indexes = []catalog.Index{{ID: testIndex, Columns: []int{1}, Unique: unique}}
	return &r, &with
}

func change(t *Table, key, value, weight int64) {
	b := changelog.NewBatch(pair)
	b.Cols[0].Words, b.Cols[1].Words = []int64{key}, []int64{value}
	b.EndRow(weight)
	t.Apply(b, false)
}

// filled returns a table in which each key below n is its own value.
func filled(t *testing.T, shard *state.Shard, r *catalog.Relation, n int64) *Table {
	table, err := New(shard, r)
	if err != nil {
		t.Fatal(err)
	}
	for key := range n {
		change(table, key, key, 1)
	}
	return table
}

func contents(t *Table, set []byte) map[string]int64 {
	rows := map[string]int64{}
	t.set(set).Ascend(nil, func(item state.Item) bool {
		rows[string(item.Value)] += item.Count
		return true
	})
	return rows
}

var keyedTable = catalog.Relation{Kind: catalog.StoredTable, Keyed: true, Key: []int{0}}

func TestIndexIsBuiltUnderChanges(t *testing.T) {
	const rows = 5000
	for name, r := range map[string]catalog.Relation{
		"keyed table": keyedTable, "keyless table": {Kind: catalog.StoredTable},
		"keyed view": {Kind: catalog.MaterializedView, Keyed: true, Key: []int{0}}, "keyless view": {Kind: catalog.MaterializedView},
	} {
		plain, indexed := definitions(r, false)
		table, random, values := filled(t, state.NewScratch(), plain, rows), rand.New(rand.NewPCG(1, 2)), map[int64]int64{}
		for key := range int64(rows) {
			values[key] = key
		}
		slices := 0
		for more := true; more; slices++ {
			more, _ = table.Prepare(indexed) // Only a unique one can fail.
			if table.Scan(Present, nil, testIndex, []Range{{}}).index != 0 {
				t.Fatalf("%s: half an index is read", name)
			}
			for range 300 {
				key := random.Int64N(rows + 500)
				if old, ok := values[key]; ok {
					change(table, key, old, -1)
					delete(values, key)
				}
				if random.IntN(4) > 0 {
					values[key] = random.Int64N(100)
					change(table, key, values[key], 1)
				}
			}
		}
		if err := table.Redefine(indexed); err != nil || slices < 10 || !maps.Equal(contents(table, indexSet(testIndex)), contents(table, rowsSet)) {
			t.Errorf("%s: after %d slices the index differs from the rows (%v)", name, slices, err)
		}
	}
}

func TestDuplicateThatComesDuringABuild(t *testing.T) {
	for _, stays := range []bool{true, false} {
		plain, indexed := definitions(keyedTable, true)
		table := filled(t, state.NewScratch(), plain, 1000)
		if more, err := table.Prepare(indexed); !more || err != nil {
			t.Fatal(more, err)
		}
		if change(table, -1, 5, 1); !stays {
			change(table, 5, 5, -1)
		}
		if err := table.Redefine(indexed); (err != nil) != stays || table.set(indexSet(testIndex)).Empty() != stays {
			t.Errorf("the duplicate stays: %t, error: %v", stays, err)
		}
	}
}

func TestHalfAnIndexIsDropped(t *testing.T) {
	plain, indexed := definitions(keyedTable, false)
	for name, interrupt := range map[string]func(*Table, *state.Shard) (*Table, error){
		"cancelled":            func(t *Table, _ *state.Shard) (*Table, error) { t.Abandon(); return t, nil },
		"loaded without index": func(_ *Table, s *state.Shard) (*Table, error) { return New(s, plain) },
		"loaded with index":    func(_ *Table, s *state.Shard) (*Table, error) { return New(s, indexed) },
	} {
		shard := state.NewScratch()
		table := filled(t, shard, plain, 1000)
		_, _ = table.Prepare(indexed) // Only a unique one can fail.
		table, err := interrupt(table, shard)
		if got, want := table.set(indexSet(testIndex)).Len(), int64(1000*len(table.indexes)); err != nil || got != want {
			t.Errorf("%s: the index has %d rows, not %d (%v)", name, got, want, err)
		}
	}
}

func TestVersionsCountAsMemory(t *testing.T) {
	const rows = 5000
	plain, _ := definitions(keyedTable, false)
	shard := state.NewScratch()
	table := filled(t, shard, plain, rows)
	table.Begin(3, []uint64{1, 2})
	for key := range int64(rows) {
		change(table, key, key, -1)
	}
	held := shard.Memory()
	if table.Release([]uint64{2}); shard.Memory() != held {
		t.Error("versions that a reader needs are not counted")
	}
	table.Release([]uint64{3})
	trimmed := shard.Memory()
	if table.Release(nil); held-trimmed < rows*16 || shard.Memory() != trimmed {
		t.Errorf("%d bytes with readers, %d with a later one and %d with none", held, trimmed, shard.Memory())
	}
}
