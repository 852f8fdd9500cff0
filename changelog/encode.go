package changelog

import "encoding/binary"

// AppendBatch appends the stored form of a batch: its numbers of columns, rows and
// marks, its weights and marks, and then each column's values.
func AppendBatch(dst []byte, b *Batch) []byte {
	for _, n := range []int{len(b.Cols), b.Len(), len(b.Marks)} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	for _, words := range [][]int64{b.Weights, b.Marks} {
		for _, word := range words {
			dst = AppendWord(dst, word)
		}
	}
	for _, v := range b.Cols {
		for i := range v.Words {
			dst = AppendValue(dst, v, i)
		}
	}
	return dst
}

// ReadBatch returns the batch at the start of src, and what follows it. Its columns
// have the first of the given types; it may have fewer than there are types.
func ReadBatch(types []Type, src []byte) (b *Batch, rest []byte) {
	count := func(i int) int { return int(binary.LittleEndian.Uint32(src[4*i:])) }
	b, rest = NewBatch(types[:count(0)]), src[12:]
	b.Weights, b.Marks = make([]int64, count(1)), make([]int64, count(2))
	for _, words := range [][]int64{b.Weights, b.Marks} {
		for i := range words {
			words[i], rest = ReadWord(rest)
		}
	}
	for _, v := range b.Cols {
		v.Words = make([]int64, 0, b.Len())
		for range b.Weights {
			rest = v.ReadValue(rest)
		}
	}
	return b, rest
}
