package changelog

import (
	"math"
	"slices"
)

// BatchRows is the number of rows at which a producer should pass a batch on.
// It is not a limit: consumers take any number.
const BatchRows = 2048

// BatchBytes is the amount of Data at which a producer should pass a batch on.
const BatchBytes = 4 << 20

// The ends of event time, in microseconds since 1970.
const (
	NoWatermark  int64 = math.MinInt64
	EndWatermark int64 = math.MaxInt64
)

// Batch is a run of changes, by column. A batch that is passed to a function is
// lent until that function returns, and must not be changed by it.
type Batch struct {
	Cols []*Vector
	// Weights has, for each row, how many copies it adds or, if negative, removes.
	Weights []int64
	// Marks is empty, or has for each row the watermark as it stood just before that row.
	Marks []int64
}

// NewBatch returns an empty batch.
func NewBatch(types []Type) *Batch {
	vectors := make([]Vector, len(types))
	b := &Batch{Cols: make([]*Vector, len(types))}
	for i, t := range types {
		vectors[i].Type = t
		b.Cols[i] = &vectors[i]
	}
	return b
}

// Pick returns the columns at some positions, in the buffer of dst.
func (b *Batch) Pick(dst []*Vector, positions []int) []*Vector {
	dst = dst[:0]
	for _, i := range positions {
		dst = append(dst, b.Cols[i])
	}
	return dst
}

// Types returns the columns' types.
func (b *Batch) Types() []Type {
	types := make([]Type, len(b.Cols))
	for i, c := range b.Cols {
		types[i] = c.Type
	}
	return types
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Weights) }

// Full reports whether a batch that is being filled should be passed on.
func (b *Batch) Full() bool {
	return b.Len() >= BatchRows || b.Len()%16 == 0 && b.dataBytes() >= BatchBytes
}

// Size estimates the memory that the batch's rows hold, in bytes.
func (b *Batch) Size() int { return b.dataBytes() + 8*b.Len()*(len(b.Cols)+1) }

func (b *Batch) dataBytes() int {
	n := 0
	for _, c := range b.Cols {
		if !c.shared {
			n += len(c.Data)
		}
	}
	return n
}

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() {
	for _, c := range b.Cols {
		c.Reset()
	}
	b.Weights, b.Marks = b.Weights[:0], b.Marks[:0]
}

// Truncate keeps the first n rows, and drops any part of a further one.
func (b *Batch) Truncate(n int) {
	for _, c := range b.Cols {
		c.Truncate(n)
	}
	b.Weights, b.Marks = b.Weights[:n], b.Marks[:min(n, len(b.Marks))]
}

// EndRow completes a row whose values were appended to each column.
func (b *Batch) EndRow(weight int64) { b.Weights = append(b.Weights, weight) }

// AppendFrom adds a copy of row i of src, with the given weight and no mark.
func (b *Batch) AppendFrom(src *Batch, i int, weight int64) {
	for c, col := range b.Cols {
		col.AppendFrom(src.Cols[c], i)
	}
	b.EndRow(weight)
}

// Gather makes b the given rows of src. It shares src's Data.
func (b *Batch) Gather(src *Batch, rows []int32) {
	for c, col := range b.Cols {
		col.Gather(src.Cols[c], rows)
	}
	b.GatherWeights(src, rows)
}

// GatherWeights gives b the weights and marks of the given rows of src.
func (b *Batch) GatherWeights(src *Batch, rows []int32) {
	b.Weights, b.Marks = gatherWords(b.Weights, src.Weights, rows), b.Marks[:0]
	if len(src.Marks) > 0 {
		b.Marks = gatherWords(b.Marks, src.Marks, rows)
	}
}

func gatherWords(dst, src []int64, rows []int32) []int64 {
	dst = slices.Grow(dst[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
	return dst
}

// Clone returns a copy that shares nothing with b.
func (b *Batch) Clone() *Batch {
	c := NewBatch(b.Types())
	for i, col := range c.Cols {
		col.AppendAll(b.Cols[i])
	}
	c.Weights, c.Marks = slices.Clone(b.Weights), slices.Clone(b.Marks)
	return c
}

// MarkLasting promises that the batch's Data stays as it is for as long as
// anyone may hold what [Batch.Keep] makes of it.
func (b *Batch) MarkLasting() {
	for _, c := range b.Cols {
		c.lasting = true
	}
}

// Keep makes b the given rows of src, such that b outlives the loan of src. It
// shares Data that is lasting, and copies the rest.
func (b *Batch) Keep(src *Batch, rows []int32) {
	for c, col := range b.Cols {
		if from := src.Cols[c]; from.lasting {
			col.Gather(from, rows)
		} else {
			col.Reset()
			col.AppendRows(from, rows)
		}
	}
	b.GatherWeights(src, rows)
}

// Total returns the sum of the weights.
func (b *Batch) Total() (rows int64) {
	for _, weight := range b.Weights {
		rows += weight
	}
	return rows
}

// Negated returns the retraction of the rows, which shares their values.
func (b *Batch) Negated() *Batch {
	weights := make([]int64, b.Len())
	for i, weight := range b.Weights {
		weights[i] = -weight
	}
	return &Batch{Cols: b.Cols, Weights: weights}
}

// Negated is [Batch.Negated] for several.
func Negated(rows []*Batch) (retraction []*Batch) {
	for _, b := range rows {
		retraction = append(retraction, b.Negated())
	}
	return retraction
}

// Sequence returns the row numbers 0 to n-1, in dst's buffer if it is large enough.
func Sequence(dst []int32, n int) []int32 {
	dst = slices.Grow(dst[:0], n)[:n]
	for i := range dst {
		dst[i] = int32(i)
	}
	return dst
}

// Positions returns the column numbers 0 to n-1.
func Positions(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
