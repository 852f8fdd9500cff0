package parquet

import (
	"math/rand/v2"
	"testing"
)

func checkWidths[T uint8 | int32 | int64](t *testing.T, most int) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := range most + 1 {
		for _, n := range []int{0, 1, 8, 63, 64, 200} {
			src, dst := make([]byte, (n*width+7)/8), make([]T, n)
			for i := range src {
				src[i] = byte(random.Uint32())
			}
			unpackBits(dst, src, width)
			for i, got := range dst {
				var want T
				for bit := range width {
					at := i*width + bit
					want |= T(src[at/8]>>(at%8)&1) << bit
				}
				if got != want {
					t.Fatalf("%T %d of %d, of %d bits: got %x, want %x", got, i, n, width, got, want)
				}
			}
		}
	}
}

func TestBitsOfEveryWidth(t *testing.T) {
	checkWidths[uint8](t, 8)
	checkWidths[int32](t, 32)
	checkWidths[int64](t, 64)
}
