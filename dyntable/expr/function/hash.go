package function

import "math/bits"

func init() {
	register("Hashing and encoding", func(f *family) {
		f.add("hashtext", "PostgreSQL's quick 32-bit hash, for sampling and bucketing.", func1(tText, tInt4, func(s string) int64 {
			_, hash := lookup3(s, 0)
			return int64(int32(hash))
		}))
		f.add("hashtextextended", "Like hashtext, but of 64 bits and with a seed.", func2(tText, tInt8, tInt8, func(s string, seed int64) int64 {
			high, low := lookup3(s, uint64(seed))
			return int64(high)<<32 | int64(low)
		}))
	})
}

// lookup3 is Bob Jenkins's hash of that name, as PostgreSQL varies it on a little-endian machine.
func lookup3(s string, seed uint64) (high, low uint32) {
	start := 0x9e3779b9 + uint32(len(s)) + 3923095
	h := hashState{start, start, start}
	if seed != 0 {
		h[0] += uint32(seed >> 32)
		h[1] += uint32(seed)
		h.mix()
	}
	for ; len(s) >= 12; s = s[12:] {
		for i := range 12 {
			h[i/4] += uint32(s[i]) << (i % 4 * 8)
		}
		h.mix()
	}
	for i := range len(s) {
		place := i + i/8 // the lowest byte of the last word stays free
		h[place/4] += uint32(s[i]) << (place % 4 * 8)
	}
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, previous := &h[(i+2)%3], h[(i+1)%3]
		*x = *x ^ previous - bits.RotateLeft32(previous, turn)
	}
	return h[1], h[2]
}

type hashState [3]uint32

func (h *hashState) mix() {
	for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		x, next, previous := &h[i%3], h[(i+1)%3], &h[(i+2)%3]
		*x = (*x - *previous) ^ bits.RotateLeft32(*previous, turn)
		*previous += next
	}
}
