package over

import (
	"reflect"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/operator/fold"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/sqlerr"
)

// table is what updating and growing share: the functions, and the state of all partitions.
type table struct {
	partition
	functions []function
	keepers   []keeper
	frames    []*frame
	growing   bool
	out       operator.Emitter
	// failed holds a row that cannot be computed.
	failed *changelog.Batch

	sorted, sides *state.Sorted
	sideCount     int64
	// memos has, for a partition, what its keepers store.
	memos *state.Map
	// scratch holds the bags of the groups that are built anew at each resume.
	scratch *state.Scope
	bags    *state.Sorted

	results             []*changelog.Vector
	noted               *changelog.Batch
	notedRow            row
	memo, value, stored []byte
}

// New returns the operator of a [plan.Over].
func New(c *operator.Context) (operator.Operator, error) {
	if c.Node.Over.Time != nil {
		return newGrowing(c)
	}
	return newUpdating(c)
}

func (t *table) init(c *operator.Context) error {
	node, input, scope := c.Node.Over, c.InputTypes(0), c.State
	t.types, t.order, t.maxPages = input, node.OrderBy, 8+4*len(node.Calls)
	t.out, t.failed, t.noted = operator.NewEmitter(c), changelog.NewBatch(input), changelog.NewBatch(input)
	t.sorted, t.sides, t.memos = scope.Sorted(), scope.Sorted(), scope.Map()
	t.scratch = state.NewScratch().Scope(0)
	t.bags = t.scratch.Sorted()
	for _, call := range node.Calls {
		f, err := t.compile(call, c.Env)
		if err != nil {
			return err
		}
		t.functions, t.results = append(t.functions, f), append(t.results, changelog.NewVector(call.Type))
	}
	return nil
}

func (t *table) compile(call plan.OverCall, env *expr.Env) (function, error) {
	r := ranker{&t.partition}
	switch call.Name {
	case "row_number":
		return rowNumber{ranker: r}, nil
	case "rank":
		return rank{ranker: r}, nil
	case "dense_rank":
		return &denseRank{ranker: r}, nil
	case "percent_rank", "cume_dist":
		return relativeRank{ranker: r, cumulative: call.Name == "cume_dist"}, nil
	case "ntile":
		return &ntile{ranker: r, column: call.Args[0]}, nil
	case "lag":
		return shift{values: t.newValues(call, -1, true, false), defaultColumn: argument(call, 2)}, nil
	case "lead":
		return shift{values: t.newValues(call, 1, true, false), defaultColumn: argument(call, 2)}, nil
	case "first_value", "nth_value":
		return t.newNth(call, 1), nil
	case "last_value":
		return t.newNth(call, -1), nil
	}
	return t.newAggregate(call, env)
}

// argument returns the column of an argument, or -1 if the call leaves it out.
func argument(call plan.OverCall, n int) int {
	if n < len(call.Args) {
		return call.Args[n]
	}
	return -1
}

func (t *table) newSide(sorted *state.Sorted) sideSet {
	t.sideCount++
	return sideSet{sorted: sorted, number: t.sideCount}
}

func (t *table) newValues(call plan.OverCall, direction int64, lasting, indexed bool) *values {
	v := &values{
		p: &t.partition, column: call.Args[0], ignoreNulls: call.IgnoreNulls,
		offsetColumn: argument(call, 1), direction: direction, lasting: lasting,
	}
	if indexed || call.IgnoreNulls {
		v.index = new(t.newSide(t.sides))
	}
	t.keepers = append(t.keepers, v)
	return v
}

func (t *table) newNth(call plan.OverCall, direction int64) function {
	unbounded := call.Frame.Start.Unbounded
	return nth{values: t.newValues(call, direction, unbounded, unbounded && t.growing), frame: t.frameOf(call.Frame)}
}

// frameOf gives the calls that have the same frame one finder of it.
func (t *table) frameOf(spec plan.Frame) *frame {
	same := func(f *frame) bool { return spec.Unit != "groups" && reflect.DeepEqual(f.Frame, spec) }
	if i := slices.IndexFunc(t.frames, same); i >= 0 {
		return t.frames[i]
	}
	f := &frame{Frame: spec, p: &t.partition}
	if t.frames = append(t.frames, f); spec.Unit == "groups" {
		f.groups = &groupIndex{sideSet: t.newSide(t.sides), p: &t.partition}
		t.keepers = append(t.keepers, f.groups)
	}
	return f
}

// coversPartition reports whether every row's frame is all of the partition.
func (t *table) coversPartition(f plan.Frame) bool {
	covers := func(b plan.Bound) bool {
		return b.Unbounded || len(t.order) == 0 && f.Unit != "rows" && b == plan.Bound{}
	}
	return f.Exclude == "" && covers(f.Start) && covers(f.End)
}

func (t *table) newAggregate(call plan.OverCall, env *expr.Env) (function, error) {
	f := call.Frame
	whole := t.coversPartition(f)
	// An end that is a value can go back: January 31 and a month is no later than January 30 and a month.
	onlyGrows := !whole && f.Start.Unbounded && f.Exclude == "" && f.End.Value == nil
	group, err := fold.New(call.Call, t.types, onlyGrows, env)
	if err != nil {
		return nil, err
	}
	result := outcome{group: group, value: changelog.NewVector(call.Type)}
	if whole {
		total := &total{outcome: result, p: &t.partition, bag: t.newSide(t.sides)}
		t.keepers = append(t.keepers, total)
		return total, nil
	}
	s := &sliding{frame: t.frameOf(f), outcome: result, bag: t.newSide(t.bags)}
	s.carries = t.growing || f.Start.Unbounded && group.Compact()
	s.prunes = (call.Name == "min" || call.Name == "max") && f.Exclude == "" && f.End.Value == nil
	if t.growing && !group.Compact() {
		s.bag.sorted = t.sides
		t.keepers = append(t.keepers, frameBag{s})
	}
	return s, nil
}

// open makes a partition the one that is worked on, and returns what its memo has
// after the keepers' parts. The key is borrowed until the next call.
func (t *table) open(h state.Hash, key []byte) []byte {
	t.hash, t.key, t.rows = h, key, t.sorted.Open(h, key)
	memo, _ := t.memos.Get(h, key)
	for _, k := range t.keepers {
		memo = k.open(memo)
	}
	return memo
}

// keepersMemo returns the keepers' parts of the memo, in a buffer that may be appended to.
func (t *table) keepersMemo() []byte {
	t.memo = t.memo[:0]
	for _, k := range t.keepers {
		t.memo = k.appendMemo(t.memo)
	}
	return t.memo
}

func (t *table) note(r *row, sign int64) {
	for _, k := range t.keepers {
		k.note(r, sign)
	}
}

func (t *table) resume(position int64, carries []byte) {
	t.scratch.Reset()
	for _, f := range t.functions {
		carries = f.resume(position, carries)
	}
}

// compute returns the stored form of the results of the next row, or the first failure.
func (t *table) compute(position int64) (results []byte, failure *sqlerr.Error) {
	for i, f := range t.functions {
		t.results[i].Reset()
		if err := f.compute(position, t.results[i]); failure == nil {
			failure = err
		}
	}
	t.stored = changelog.AppendRow(t.stored[:0], t.results, 0)
	return t.stored, failure
}

// emit takes an input row and the functions' results in their stored forms, or the row and why it cannot be computed.
func (t *table) emit(row, results []byte, failure *sqlerr.Error, weight int64) error {
	if failure != nil {
		t.failed.Reset()
		changelog.ReadRow(t.failed.Cols, row)
		t.out.Out.Fail(failure, weight, t.failed.Cols, 0)
		return nil
	}
	changelog.ReadRow(t.out.Cols[:len(t.types)], row)
	changelog.ReadRow(t.out.Cols[len(t.types):], results)
	return t.out.End(weight)
}

func (t *table) appendCarries(dst []byte) []byte {
	for _, f := range t.functions {
		dst = f.appendCarry(dst)
	}
	return dst
}

// Warm is as for a [state.Map].
func (t *table) Warm(hashes []state.Hash) {
	t.memos.Warm(hashes)
	t.sorted.Warm(hashes)
}

// Drop forgets a partition, and emits nothing.
func (t *table) Drop(h state.Hash, key []byte) error {
	t.open(h, key)
	t.clear()
	return nil
}

func (t *table) clear() {
	for _, k := range t.keepers {
		k.clear()
	}
	t.rows.Clear()
	t.memos.Remove(t.hash, t.key)
}
