package query

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// result is the output of a one-off query. It nets, sorts and limits the rows, as far as they need it.
type result struct {
	plan.Output
	emit func(*changelog.Batch) error
	// failure returns the error of a row that cannot be computed, if there is one.
	failure func() error
	types   []changelog.Type
	// net is nil if no row is ever retracted.
	net *operator.Net
	// left is how many more rows may be emitted.
	left int64

	// memory has been charged for the rows that are held back.
	memory  *Budget
	charged int64

	// sorted locates the rows in arena. No row that sorts at or after cutoff can be among those wanted.
	sorted        []sortedRow
	arena, cutoff []byte
	// pruneAt is the number of rows at which those past the limit are next dropped.
	pruneAt int
}

// sortedRow is a sort key and then a stored row.
type sortedRow struct {
	start          int
	keyLen, rowLen int32
	weight         int64
}

func newResult(p *plan.Plan, emit func(*changelog.Batch) error) *result {
	r := &result{Output: p.Outputs[0], emit: emit, left: math.MaxInt64, pruneAt: math.MaxInt}
	node := p.Nodes[r.Node]
	if r.types = changelog.TypesOf(node.Columns); r.Visible > 0 || len(r.OrderBy) > 0 {
		r.types = r.types[:r.Visible]
	}
	if r.Limit != nil {
		r.left, r.pruneAt = *r.Limit, changelog.BatchRows
	}
	if !node.AppendOnly {
		r.net = operator.NewNet(changelog.TypesOf(node.Columns))
	}
	return r
}

func (r *result) Push(_ int, b *changelog.Batch) error {
	if r.net != nil {
		r.net.Add(b)
		return r.charge()
	}
	return r.take(b)
}

// take accepts rows that are final.
func (r *result) take(b *changelog.Batch) error {
	if len(r.OrderBy) == 0 {
		return r.send(b)
	}
	for i, weight := range b.Weights {
		start := len(r.arena)
		for _, key := range r.OrderBy {
			r.arena = changelog.AppendSortKey(r.arena, b.Cols[key.Column], i, key.Descending, key.NullsFirst)
		}
		if r.cutoff != nil && bytes.Compare(r.arena[start:], r.cutoff) >= 0 {
			r.arena = r.arena[:start]
			continue
		}
		keyLen := len(r.arena) - start
		r.arena = changelog.AppendRow(r.arena, b.Cols[:len(r.types)], i)
		r.sorted = append(r.sorted, sortedRow{start, int32(keyLen), int32(len(r.arena) - start - keyLen), weight})
	}
	if len(r.sorted) >= r.pruneAt {
		r.prune()
	}
	return r.charge()
}

const sortedRowSize = 24

func (r *result) charge() error {
	was := r.charged
	if r.charged = int64(len(r.arena) + sortedRowSize*len(r.sorted)); r.net != nil {
		r.charged += r.net.Memory()
	}
	return r.memory.Charge(r.charged - was)
}

func (r *result) key(row sortedRow) []byte { return r.arena[row.start:][:row.keyLen] }

func (r *result) sort() {
	slices.SortFunc(r.sorted, func(a, b sortedRow) int { return cmp.Or(bytes.Compare(r.key(a), r.key(b)), a.start-b.start) })
}

// prune keeps only the rows up to the limit.
func (r *result) prune() {
	r.sort()
	var arena []byte
	skip, wanted := r.Offset, r.left
	for i, row := range r.sorted {
		r.sorted[i].start, arena = len(arena), append(arena, r.arena[row.start:][:row.keyLen+row.rowLen]...)
		skipped := min(skip, row.weight)
		if skip, wanted = skip-skipped, wanted-(row.weight-skipped); wanted <= 0 && skip == 0 {
			r.sorted, r.cutoff = r.sorted[:i+1], slices.Clone(r.key(row))
			break
		}
	}
	r.arena, r.pruneAt = arena, 2*len(r.sorted)+changelog.BatchRows
}

// send emits the rows that the offset and the limit leave.
func (r *result) send(b *changelog.Batch) error {
	shown := &changelog.Batch{Cols: b.Cols[:len(r.types)], Weights: b.Weights}
	if r.Offset > 0 || r.Limit != nil {
		var rows []int32
		var weights []int64
		for i, weight := range b.Weights {
			skipped := min(r.Offset, weight)
			if r.Offset, weight = r.Offset-skipped, min(weight-skipped, r.left); weight > 0 {
				rows, weights, r.left = append(rows, int32(i)), append(weights, weight), r.left-weight
			}
		}
		all := shown
		shown = changelog.NewBatch(r.types)
		shown.Gather(all, rows)
		shown.Weights = weights
	}
	if shown.Len() > 0 {
		if err := r.emit(shown); err != nil {
			return err
		}
	}
	if r.left == 0 {
		return errEnough
	}
	return nil
}

// finish emits what was held back, once all inputs have ended.
func (r *result) finish() error {
	if err := r.failure(); err != nil {
		return err
	}
	if r.net != nil {
		if err := r.net.Drain(r.take); err != nil {
			return err
		}
	}
	if len(r.sorted) == 0 {
		return nil
	}
	r.sort()
	out := changelog.NewBatch(r.types)
	for i, row := range r.sorted {
		changelog.ReadRow(out.Cols, r.arena[row.start+int(row.keyLen):])
		if out.EndRow(row.weight); out.Full() || i == len(r.sorted)-1 {
			if err := r.send(out); err != nil {
				return err
			}
			out.Reset()
		}
	}
	return nil
}

// errEnough ends a query that has reached its limit.
var errEnough = errors.New("enough rows")
