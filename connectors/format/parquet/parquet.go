// Package parquet reads and writes Parquet files. They are not a stream of records, so this
// is no [format.Format]: only the filesystem connector uses it.
//
// Pages go straight between bytes and vectors. Of parquet-go it takes the structures of the metadata and
// the unpacking of bits: that library's readers box each value, and trust the sizes that a file claims.
package parquet

import (
	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// Name is the value of the option 'format', and the extension of a file.
const Name = "parquet"

const (
	magic = "PAR1"
	// These bound what a file can make the reader allocate.
	maxFooterBytes = 64 << 20
	maxPageBytes   = 256 << 20
	maxPageValues  = 16 << 20
	maxDepth       = 100
)

var (
	compression = option.Enum("parquet.compression", "How the pages that are written are compressed.",
		"snappy", "zstd", "gzip", "lz4_raw", "uncompressed").Default("snappy")
	blockSize    = option.Size("parquet.block.size", "End a row group once it is this large.").Default("16 MB")
	ignoreErrors = format.IgnoreParseErrors(Name)

	// Options are the format's options.
	Options = option.Set{
		compression, blockSize, ignoreErrors,
		option.NoEffect("parquet.page.size"), option.NoEffect("parquet.enable.dictionary"),
		option.NoEffect("parquet.utc-timezone"), option.NoEffect("parquet.write.int64.timestamp"), option.NoEffect("parquet.timestamp.time.unit"),
	}

	codecNames = map[string]meta.CompressionCodec{
		"snappy": meta.Snappy, "zstd": meta.Zstd, "gzip": meta.Gzip, "lz4_raw": meta.Lz4Raw, "uncompressed": meta.Uncompressed,
	}
)

// Codec is the format fitted to a table whose options have been checked. Several goroutines may use it.
type Codec struct{ format.Schema }

// Traits says what the format can do.
func (c Codec) Traits() format.Traits {
	return format.Traits{SkipsBadRecords: ignoreErrors.Get(c.Options), Writes: []changelog.Mode{changelog.Append}, Extension: Name}
}

func malformed(text string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "invalid Parquet data: "+text, args...)
}

var errCutShort = malformed("a page holds fewer values than it claims")
