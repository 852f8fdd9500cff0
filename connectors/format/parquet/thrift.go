package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"streamsql/connectors/format/internal/wire"
	"streamsql/internal/sqlerr"
)

// maxListedStructs bounds the memory that metadata decodes to.
const maxListedStructs = 4 << 20

// survey walks a value in Thrift's compact protocol before the library decodes it, since that
// would allocate any length that a list claims, and recurse to any depth.
type survey struct {
	wire.Input
	structs uint64
	invalid bool
}

func (s *survey) pass(kind thrift.Type, depth int) {
	s.invalid = s.invalid || depth > maxDepth || s.structs > maxListedStructs
	switch {
	case s.invalid:
	case kind == thrift.TRUE || kind == thrift.FALSE || kind == thrift.I8:
		s.Take(1)
	case kind == thrift.I16 || kind == thrift.I32 || kind == thrift.I64:
		s.Uvarint()
	case kind == thrift.DOUBLE:
		s.Take(8)
	case kind == thrift.BINARY:
		s.Take(s.Uvarint())
	case kind == thrift.LIST:
		head := s.Fixed(1)
		n, item := head>>4, thrift.Type(head&15)
		if n == 15 {
			n = s.Uvarint()
		}
		if item == thrift.STRUCT {
			s.structs += min(n, maxListedStructs+1)
		}
		for ; n > 0 && !s.Overrun && !s.invalid; n-- {
			s.pass(item, depth+1)
		}
	case kind == thrift.STRUCT:
		for head := s.Fixed(1); head != 0 && !s.invalid; head = s.Fixed(1) {
			if head>>4 == 0 {
				s.Uvarint()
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
	s := survey{Input: wire.Input{Data: data}}
	switch s.pass(thrift.STRUCT, 0); {
	case s.Overrun:
		return 0, nil
	case s.invalid:
		return 0, malformed("the metadata cannot be read")
	}
	n := len(data) - len(s.Data)
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[:n], into); err != nil {
		return 0, malformed("the metadata cannot be read: %w", err)
	}
	return n, nil
}

func appendStruct[T any](dst []byte, value *T) []byte {
	encoded, _ := thrift.Marshal(new(thrift.CompactProtocol), value) // It fails only for a type that has no encoding.
	return append(dst, encoded...)
}
