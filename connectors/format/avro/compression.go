package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"

	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/zstd"
)

// compression is a codec of container files. Its functions fill dst, which is empty.
type compression struct {
	pack   func(dst, data []byte) []byte
	unpack func(dst, packed []byte) ([]byte, error)
}

const maxBlockBytes = 2 * format.MaxRecordBytes

var errBlockSize = fmt.Errorf("it holds more than %d MB", maxBlockBytes>>20)

var compressions = map[string]compression{
	"null": {
		func(dst, data []byte) []byte { return append(dst, data...) },
		func(dst, packed []byte) ([]byte, error) { return append(dst, packed...), nil },
	},
	"deflate":   {deflate, inflate},
	"snappy":    {packSnappy, unpackSnappy},
	"zstandard": {zstd.Pack, zstd.Unpacker(maxBlockBytes)},
}

var deflaters sync.Pool

// deflate has no error to give: its level is valid, and writing to a buffer does not fail.
func deflate(dst, data []byte) []byte {
	w, pooled := deflaters.Get().(*flate.Writer)
	if !pooled {
		w, _ = flate.NewWriter(nil, flate.DefaultCompression)
	}
	defer deflaters.Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func inflate(dst, packed []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	n, err := out.ReadFrom(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxBlockBytes+1))
	if n > maxBlockBytes {
		return nil, errBlockSize
	}
	return out.Bytes(), err
}

func packSnappy(dst, data []byte) []byte {
	return binary.BigEndian.AppendUint32(s2.EncodeSnappy(slices.Grow(dst, s2.MaxEncodedLen(len(data))+crc32.Size), data), crc32.ChecksumIEEE(data))
}

func unpackSnappy(dst, packed []byte) ([]byte, error) {
	end := max(len(packed)-crc32.Size, 0)
	if size, _ := s2.DecodedLen(packed[:end]); size > maxBlockBytes { // Decode reports the error.
		return nil, errBlockSize
	}
	data, err := s2.Decode(dst, packed[:end])
	if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(packed[end:]) {
		err = errors.New("its checksum is wrong")
	}
	return data, err
}
