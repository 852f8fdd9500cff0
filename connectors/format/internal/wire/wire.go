// Package wire reads the numbers and byte strings of binary formats from memory.
package wire

import "encoding/binary"

// Input is the bytes that are left to read. Once it has been overrun it has none and yields
// zeros, so a caller may check once, after several reads.
type Input struct {
	Data    []byte
	Overrun bool
}

// Fail overruns the input.
func (in *Input) Fail() { in.Data, in.Overrun = nil, true }

// Take reads n bytes, which it does not copy.
func (in *Input) Take(n uint64) (b []byte) {
	if n > uint64(len(in.Data)) {
		in.Fail()
		return nil
	}
	b, in.Data = in.Data[:n], in.Data[n:]
	return b
}

// Fixed reads a little-endian number of n bytes.
func (in *Input) Fixed(n int) (x uint64) {
	for i, b := range in.Take(uint64(n)) {
		x |= uint64(b) << (8 * i)
	}
	return x
}

// Uvarint reads a number of seven bits a byte.
func (in *Input) Uvarint() uint64 {
	x, n := binary.Uvarint(in.Data)
	if n <= 0 {
		in.Fail()
		return 0
	}
	in.Data = in.Data[n:]
	return x
}

// Varint reads such a number whose lowest bit is its sign.
func (in *Input) Varint() int64 {
	var x uint64
	if len(in.Data) > 0 && in.Data[0] < 0x80 { // Most are of one byte.
		x, in.Data = uint64(in.Data[0]), in.Data[1:]
	} else {
		x = in.Uvarint()
	}
	return int64(x>>1) ^ -int64(x&1)
}
