package parquet

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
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

// TestUnsignedDeltas has values whose top bit is set. A writer takes them for signed, and lets their differences wrap around.
func TestUnsignedDeltas(t *testing.T) {
	for _, c := range []struct {
		stored       meta.Type
		bits         int8
		first, delta int64
		want         []string
	}{
		{meta.Int32, 32, math.MaxInt32, 1, []string{"+ 2147483647", "+ 2147483648", "+ 2147483649"}},
		{meta.Int32, 32, -1, math.MinInt32, []string{"+ 4294967295", "+ 2147483647", "+ 4294967295"}},
		{meta.Int64, 64, math.MaxInt64, 1, []string{"+ 9223372036854775807", "+ 9223372036854775808", "+ 9223372036854775809"}},
		{meta.Int64, 64, 1, -1, []string{"+ 1", "+ 0", "+ 18446744073709551615"}},
	} {
		// Blocks of 128 in 4 parts, and 3 values. Each difference is the least, so the parts are 0 bits wide.
		data := binary.AppendVarint(binary.AppendVarint([]byte{0x80, 1, 4, 3}, c.first), c.delta)
		l := &leaf{field: &field{SchemaElement: meta.SchemaElement{Type: thrift.New(c.stored)}}, to: changelog.Numeric.Type()}
		l.LogicalType.Value = &meta.IntType{BitWidth: c.bits}
		got, err := l.convert(meta.DeltaBinaryPacked, append(data, 0, 0, 0, 0), len(c.want))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, connectortest.Lines(&changelog.Batch{Cols: []*changelog.Vector{got.vector}, Weights: []int64{1, 1, 1}}), c.want...)
	}
}
