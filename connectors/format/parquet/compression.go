package parquet

import (
	"bytes"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/zstd"
	"streamsql/internal/sqlerr"
)

var unpackZstd = zstd.Unpacker(maxPageBytes)

// pack compresses data into the buffer of dst.
func pack(codec meta.CompressionCodec, dst, data []byte) []byte {
	switch dst = dst[:0]; codec {
	case meta.Snappy:
		return s2.EncodeSnappy(slices.Grow(dst, s2.MaxEncodedLen(len(data))), data)
	case meta.Zstd:
		return zstd.Pack(dst, data)
	case meta.Gzip:
		return format.AppendGzip(dst, data)
	case meta.Lz4Raw:
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(data)))
		n, _ := lz4.CompressBlock(data, dst[:cap(dst)], nil) // It fails only for lack of room.
		return dst[:n]
	}
	return append(dst, data...)
}

func checkCodec(codec meta.CompressionCodec) *sqlerr.Error {
	for _, known := range codecNames {
		if codec == known {
			return nil
		}
	}
	return sqlerr.Unsupported("the Parquet compression %s", codec).WithHint("Write the file with snappy, zstd, gzip or lz4_raw.")
}

// unpack returns the size bytes that packed holds.
func unpack(codec meta.CompressionCodec, packed []byte, size int) ([]byte, *sqlerr.Error) {
	if codec == meta.Uncompressed || size == 0 {
		return packed[:min(size, len(packed))], nil
	}
	data, n := make([]byte, size), 0
	var err error
	switch codec {
	case meta.Snappy:
		if n, err = s2.DecodedLen(packed); n == size {
			_, err = s2.Decode(data, packed)
		}
	case meta.Zstd:
		data, err = unpackZstd(data[:0], packed)
		n = len(data)
	case meta.Lz4Raw:
		n, err = lz4.UncompressBlock(packed, data)
	default:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			n, err = io.ReadFull(r, data)
		}
	}
	if err != nil {
		return nil, malformed("a page cannot be unpacked: %w", err)
	} else if n != size {
		return nil, malformed("a page unpacks to %d bytes, and not %d", n, size)
	}
	return data, nil
}
