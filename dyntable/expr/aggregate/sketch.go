package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

const (
	sketchBits      = 14 // for a standard error of 0.8%
	sketchRegisters = 1 << sketchBits
	// sketchExact is the number of hashes that take as much room as the registers.
	sketchExact = sketchRegisters / 8
)

// sketch counts distinct values: by their sorted hashes while they are few, and then
// as a HyperLogLog. Its state depends only on the set of values.
type sketch struct {
	hashes    []uint64
	registers []uint8
}

func (s *sketch) add(hash uint64) {
	if len(s.registers) > 0 {
		register := &s.registers[hash>>(64-sketchBits)]
		*register = max(*register, uint8(bits.LeadingZeros64(hash<<sketchBits|1<<(sketchBits-1))+1))
		return
	}
	if n := len(s.hashes); n == 0 || s.hashes[n-1] < hash {
		s.hashes = append(s.hashes, hash)
	} else if at, found := slices.BinarySearch(s.hashes, hash); !found {
		s.hashes = slices.Insert(s.hashes, at, hash)
	}
	if len(s.hashes) > sketchExact {
		s.useRegisters()
	}
}

func (s *sketch) useRegisters() {
	s.registers = append(s.registers, make([]uint8, sketchRegisters)...)
	for _, hash := range s.hashes {
		s.add(hash)
	}
	s.hashes = s.hashes[:0]
}

// count uses Ertl's estimator (arXiv:1702.01284), which needs no table of corrections.
// Its term for saturated registers is left out: that matters only beyond 2^60 values.
func (s *sketch) count() int64 {
	if len(s.registers) == 0 {
		return int64(len(s.hashes))
	}
	var histogram [64 - sketchBits + 2]int
	for _, r := range s.registers {
		histogram[r]++
	}
	var z float64
	for _, n := range slices.Backward(histogram[1:]) {
		z = (z + float64(n)) / 2
	}
	empty := float64(histogram[0]) / sketchRegisters
	sigma := empty
	for factor := 1.0; empty > 0 && empty < 1; factor *= 2 {
		empty *= empty
		sigma += empty * factor
	}
	z += sketchRegisters * sigma
	return int64(math.Round(sketchRegisters * sketchRegisters / (2 * math.Ln2) / z))
}

// sketcher is approx_count_distinct over an append-only input.
type sketcher struct {
	presence
	of      []sketch
	scratch []byte
}

// Resize keeps the buffers of groups that it dropped, for those that it adds.
func (s *sketcher) Resize(n int) {
	kept := min(n, len(s.of))
	s.of = slices.Grow(s.of[:kept], n-kept)[:n]
	for g := kept; g < n; g++ {
		s.of[g] = sketch{s.of[g].hashes[:0], s.of[g].registers[:0]}
	}
}

func (s *sketcher) Add(groups []int32, args []*changelog.Vector, weights []int64) {
	weights = s.mask(weights, args[0])
	for i, g := range groups {
		if weights[i] != 0 {
			s.scratch = changelog.AppendSortKey(s.scratch[:0], args[0], i, false, false)
			s.of[g].add(xxh3.Hash(s.scratch))
		}
	}
}

// AppendState stores the hashes and then the registers; one of them is empty.
func (s *sketcher) AppendState(dst []byte, group int32) []byte {
	s.scratch = s.scratch[:0]
	for _, hash := range s.of[group].hashes {
		s.scratch = binary.LittleEndian.AppendUint64(s.scratch, hash)
	}
	return changelog.AppendSpan(changelog.AppendSpan(dst, s.scratch), s.of[group].registers)
}

func (s *sketcher) Merge(group int32, src []byte) []byte {
	into := &s.of[group]
	hashes, src := changelog.ReadSpan(src)
	for ; len(hashes) > 0; hashes = hashes[8:] {
		into.add(binary.LittleEndian.Uint64(hashes))
	}
	registers, src := changelog.ReadSpan(src)
	if len(registers) > len(into.registers) {
		into.useRegisters()
	}
	for i, r := range registers {
		into.registers[i] = max(into.registers[i], r)
	}
	return src
}

func (s *sketcher) Result(group int32, out *changelog.Vector) *sqlerr.Error {
	out.AppendInt(s.of[group].count())
	return nil
}
