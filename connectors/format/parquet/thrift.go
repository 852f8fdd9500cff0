package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"streamsql/internal/sqlerr"
)

// input is bytes that are being read. After an overrun it gives nothing more.
type input struct {
	data    []byte
	overrun bool
}

func (in *input) take(n uint64) []byte {
	if n > uint64(len(in.data)) {
		in.data, in.overrun = nil, true
		return nil
	}
	taken := in.data[:n]
	in.data = in.data[n:]
	return taken
}

// fixed reads a little-endian number of n bytes.
func (in *input) fixed(n int) (x uint64) {
	for i, b := range in.take(uint64(n)) {
		x |= uint64(b) << (8 * i)
	}
	return x
}

func (in *input) uvarint() uint64 {
	x, n := binary.Uvarint(in.data)
	if n <= 0 {
		n = len(in.data) + 1
	}
	in.take(uint64(n))
	return x
}

func (in *input) varint() int64 {
	x := in.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

// maxListedStructs bounds the memory that metadata decodes to.
const maxListedStructs = 4 << 20

// survey walks a value in Thrift's compact protocol before the library decodes it, since that
// would allocate any length that a list claims, and recurse to any depth.
type survey struct {
	input
	structs uint64
	invalid bool
}

func (s *survey) pass(kind thrift.Type, depth int) {
	s.invalid = s.invalid || depth > maxDepth || s.structs > maxListedStructs
	switch {
	case s.invalid:
	case kind == thrift.TRUE || kind == thrift.FALSE || kind == thrift.I8:
		s.take(1)
	case kind == thrift.I16 || kind == thrift.I32 || kind == thrift.I64:
		s.uvarint()
	case kind == thrift.DOUBLE:
		s.take(8)
	case kind == thrift.BINARY:
		s.take(s.uvarint())
	case kind == thrift.LIST:
		head := s.fixed(1)
		n, item := head>>4, thrift.Type(head&15)
		if n == 15 {
			n = s.uvarint()
		}
		if item == thrift.STRUCT {
			s.structs += min(n, maxListedStructs+1)
		}
		for ; n > 0 && !s.overrun && !s.invalid; n-- {
			s.pass(item, depth+1)
		}
	case kind == thrift.STRUCT:
		for head := s.fixed(1); head != 0 && !s.invalid; head = s.fixed(1) {
			if head>>4 == 0 {
				s.uvarint()
			}
			if field := thrift.Type(head & 15); field != thrift.TRUE && field != thrift.FALSE {
				s.pass(field, depth+1)
			}
		}
	default:
		s.invalid = true
	}
}

// unmarshal reads the struct that data begins with, and returns its length, or 0 if data ends within it.
func unmarshal[T any](data []byte, into *T) (int, *sqlerr.Error) {
	s := survey{input: input{data: data}}
	switch s.pass(thrift.STRUCT, 0); {
	case s.overrun:
		return 0, nil
	case s.invalid:
		return 0, malformed("the metadata cannot be read")
	}
	n := len(data) - len(s.data)
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[:n], into); err != nil {
		return 0, malformed("the metadata cannot be read: %w", err)
	}
	return n, nil
}

func appendStruct[T any](dst []byte, value *T) []byte {
	encoded, _ := thrift.Marshal(new(thrift.CompactProtocol), value) // It fails only for a type that has no encoding.
	return append(dst, encoded...)
}
