package aggregate

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// The accumulators in this file keep one of a group's values, and so cannot retract.

// wordExtreme is min or max of the kinds that compare as their words do.
type wordExtreme struct {
	states[keptWord]
	presence
	// flip is 0 for max and -1 for min: complementing words reverses their order.
	flip int64
}

// keptWord holds the best word so far, mapped so that the best is the greatest and
// 0 is below or equal to all.
type keptWord struct {
	rank uint64
	set  bool
}

const signBit = -1 << 63

func (e *wordExtreme) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = e.mask(weights, args[0])[:len(groups)]
	kept, words, flip := e.of, args[0].Words[:len(groups)], e.flip^signBit
	for i, g := range groups {
		if weights[i] != 0 {
			kept[g] = keptWord{max(kept[g].rank, uint64(words[i]^flip)), true}
		}
	}
}

func (e *wordExtreme) word(group int32) int64 { return int64(e.of[group].rank) ^ e.flip ^ signBit }

func (e *wordExtreme) AppendState(dst []byte, group int32) []byte {
	if !e.of[group].set {
		return changelog.AppendNull(dst)
	}
	return changelog.AppendWord(dst, e.word(group))
}

func (e *wordExtreme) Merge(group int32, src []byte) []byte {
	if changelog.StartsWithNull(src) {
		return src[1:]
	}
	word, rest := changelog.ReadWord(src)
	e.of[group] = keptWord{max(e.of[group].rank, uint64(word^e.flip^signBit)), true}
	return rest
}

func (e *wordExtreme) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	if !e.of[group].set {
		return null(out)
	}
	out.AppendInt(e.word(group))
	return nil
}

// choice says which of a group's values a keeper keeps.
type choice uint8

const (
	least choice = iota
	greatest
	earliest
	latest
)

// keeper keeps one value that is not NULL, of any type.
type keeper struct {
	// Each group has the position of its value in values, plus one.
	states[int32]
	presence
	choice        choice
	values, spare *changelog.Vector
	merged        *changelog.Vector
	// compactAt is the size of values at which those that were replaced are dropped.
	compactAt int
}

func newKeeper(t changelog.Type, c choice) Accumulator {
	if c <= greatest && t.Kind.Layout() == changelog.Fixed && !t.Kind.IsFloat() {
		return &wordExtreme{flip: int64(c) - int64(greatest)}
	}
	return &keeper{choice: c, values: changelog.NewVector(t), spare: changelog.NewVector(t), merged: changelog.NewVector(t)}
}

func (k *keeper) Resize(n int) {
	k.states.Resize(n)
	if n == 0 {
		k.values.Reset()
	}
}

func (k *keeper) offer(group int32, v *changelog.Vector, i int) {
	if kept := int(k.of[group]) - 1; kept >= 0 {
		switch {
		case k.choice == earliest,
			k.choice == least && changelog.Compare(v, i, k.values, kept) >= 0,
			k.choice == greatest && changelog.Compare(v, i, k.values, kept) <= 0:
			return
		}
	}
	k.values.AppendFrom(v, i)
	k.of[group] = int32(k.values.Len())
	if k.size() > k.compactAt {
		k.compact()
	}
}

func (k *keeper) size() int { return 8*k.values.Len() + len(k.values.Data) }

func (k *keeper) compact() {
	const slack = 1 << 16
	k.spare.Reset()
	for g, kept := range k.of {
		if kept != 0 {
			k.spare.AppendFrom(k.values, int(kept)-1)
			k.of[g] = int32(k.spare.Len())
		}
	}
	k.values, k.spare = k.spare, k.values
	k.compactAt = 2*k.size() + 8*len(k.of) + slack
}

func (k *keeper) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = k.mask(weights, args[0])
	for i, g := range groups {
		if weights[i] != 0 {
			k.offer(g, args[0], i)
		}
	}
}

func (k *keeper) AppendState(dst []byte, group int32) []byte {
	if k.of[group] == 0 {
		return changelog.AppendNull(dst)
	}
	return changelog.AppendValue(dst, k.values, int(k.of[group])-1)
}

// Merge takes the stored value to be later than the group's own.
func (k *keeper) Merge(group int32, src []byte) []byte {
	if changelog.StartsWithNull(src) {
		return src[1:]
	}
	k.merged.Reset()
	rest := k.merged.ReadValue(src)
	k.offer(group, k.merged, 0)
	return rest
}

func (k *keeper) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	if k.of[group] == 0 {
		return null(out)
	}
	out.AppendFrom(k.values, int(k.of[group])-1)
	return nil
}
