package join

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"streamsql/changelog"
)

// ranges has the low and the high end of each row of a batch.
type ranges struct {
	// values has nil for an end that is open.
	values [2]*changelog.Vector
	// failed is empty, or marks the rows of which an end cannot be computed.
	failed []bool
	keys   [2][]byte
	sorted []byte
}

func (r *ranges) compute(evaluators bandEvaluators, b *changelog.Batch) {
	r.failed = r.failed[:0]
	for end, e := range evaluators {
		if r.values[end] = nil; e == nil {
			continue
		}
		values, failed := e.Eval(b)
		if r.values[end] = values[0]; len(failed) > 0 && len(r.failed) == 0 {
			r.failed = append(r.failed, make([]bool, b.Len())...)
		}
		for _, f := range failed {
			r.failed[f.Row] = true
		}
	}
}

func (r *ranges) known(i int) bool { return len(r.failed) == 0 || !r.failed[i] }

func (r *ranges) hasNull(i int) bool {
	low, high := r.values[0], r.values[1]
	return r.known(i) && (low != nil && low.IsNull(i) || high != nil && high.IsNull(i))
}

// ends returns the sort keys of row i's ends, empty if open, and lent until the next call.
// A row whose range is not known is open both ways, so that the condition meets its error.
func (r *ranges) ends(i int) (low, high []byte) {
	for end, v := range r.values {
		if r.keys[end] = r.keys[end][:0]; v != nil && r.known(i) {
			r.keys[end] = changelog.AppendSortKey(r.keys[end], v, i, false, false)
		}
	}
	return r.keys[0], r.keys[1]
}

// order returns what row i is kept under, lent until the next call.
func (r *ranges) order(i int) []byte {
	low, high := r.ends(i)
	level := pointLevel
	switch {
	case !r.known(i):
		level = 0
	case len(low) == 0:
		low = high
	case bytes.Compare(low, high) < 0:
		level = min(leadingZeros(low, high)+1, pointLevel-1)
	}
	r.sorted = append(binary.BigEndian.AppendUint16(r.sorted[:0], uint16(level)), low...)
	return r.sorted
}

// leadingZeros counts the zero bits that begin high - low, when both are read as binary fractions.
func leadingZeros(low, high []byte) int {
	length := max(len(low), len(high))
	zeros, borrow := 8*length, 0
	for at := length - 1; at >= 0; at-- {
		difference := -borrow
		if at < len(high) {
			difference += int(high[at])
		}
		if at < len(low) {
			difference -= int(low[at])
		}
		if borrow = difference >> 8 & 1; byte(difference) != 0 {
			zeros = 8*at + bits.LeadingZeros8(byte(difference))
		}
	}
	return zeros
}
