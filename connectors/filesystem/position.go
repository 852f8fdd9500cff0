package filesystem

import (
	"encoding/binary"
	"io"

	"github.com/zeebo/xxh3"

	"streamsql/internal/sqlerr"
)

// probeBytes is how much is hashed at each end of what has been read.
const probeBytes = 1024

// position is how far a file has been read. It is stored, in the order of its fields.
type position struct {
	// Offset counts bytes after decompression, or the rows of a Parquet file.
	Offset int64
	// Lines counts the newlines before Offset.
	Lines int64
	// Head and Tail identify the file by its contents: its first bytes, and those
	// just before Offset. So it may be copied or restored, but not rewritten.
	Head, Tail probe
	// Exhausted says that no whole record was left.
	Exhausted bool
	// Version is that of the file when it was exhausted, for a [wholeReader].
	Version uint64
}

// probe is the hash of a few bytes.
type probe struct {
	Size int64
	Hash uint64
}

func probeOf(data []byte) probe { return probe{int64(len(data)), xxh3.Hash(data)} }

func readProbe(file io.ReaderAt, offset, size int64) (probe, error) {
	data := make([]byte, min(size, probeBytes))
	_, err := file.ReadAt(data, offset)
	return probeOf(data), err
}

// advance moves past data, which was read at Offset.
func (p *position) advance(file io.ReaderAt, data []byte, lines int) (err error) {
	if len(data) == 0 {
		return nil
	}
	p.Offset, p.Lines = p.Offset+int64(len(data)), p.Lines+int64(lines)
	p.Tail = probeOf(data[max(0, len(data)-probeBytes):])
	if p.Head.Size < probeBytes {
		p.Head, err = readProbe(file, 0, p.Offset)
	}
	return err
}

// isIn reports whether the file still holds what was read of it.
func (p *position) isIn(file io.ReaderAt) (bool, error) {
	if p.Offset == 0 {
		return true, nil
	}
	head, err := readProbe(file, 0, p.Head.Size)
	if err != nil {
		return false, err
	}
	tail, err := readProbe(file, p.Offset-p.Tail.Size, p.Tail.Size)
	return head == p.Head && tail == p.Tail, err
}

func (p *position) encode() []byte {
	stored, _ := binary.Append(nil, binary.LittleEndian, p) // cannot fail for a struct of fixed size
	return stored
}

func (p *position) decode(stored []byte) error {
	if n, err := binary.Decode(stored, binary.LittleEndian, p); err != nil || n != len(stored) || min(p.Offset, p.Head.Size, p.Tail.Size) < 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "invalid position in a file: %x", stored)
	}
	return nil
}
