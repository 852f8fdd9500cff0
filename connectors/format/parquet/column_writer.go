package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"

	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
)

const (
	// A page ends at either size. Small pages let the workers share the decoding of a file.
	pageBytes = 256 << 10
	pageSlots = 8 * changelog.BatchRows
	// maxBoundBytes is the longest value that is kept in the statistics.
	maxBoundBytes = 256
)

// columnWriter holds one column of the current row group.
type columnWriter struct {
	*leaf
	conversion *typed.Conversion
	// chunk describes the pages that have ended.
	chunk meta.ColumnMetaData
	pages []byte
	// These are the current page. Plain has a byte for each boolean.
	plain, defs, reps []byte
	// least and most bound the row group's values, if bounded. Low and high do so for integers, which are cheaper to compare.
	bounded      bool
	low, high    int64
	least, most  []byte
	body, packed []byte
}

func newColumnWriter(l *leaf, path []string, codec meta.CompressionCodec) *columnWriter {
	return &columnWriter{leaf: l, conversion: l.conversion(), chunk: meta.ColumnMetaData{
		Type: l.Type.V, PathInSchema: path, Codec: codec, Encoding: []meta.Encoding{meta.Plain, meta.RLE},
	}}
}

// add takes value i of v, which is not NULL.
func (c *columnWriter) add(v *changelog.Vector, i int, rep uint8) (err *sqlerr.Error) {
	c.defs, c.reps = append(c.defs, c.def), append(c.reps, rep)
	word, width := v.Words[i], c.width()
	switch kind := c.Type.V; {
	case kind == meta.Boolean:
		c.plain = append(c.plain, byte(word))
		return nil
	case kind == meta.Float || kind == meta.Double:
		x := v.Floats()[i]
		if kind == meta.Float {
			word = int64(math.Float32bits(float32(x)))
		}
		if c.plain = appendWord(c.plain, word, width); !math.IsNaN(x) {
			c.bound(sortable(v.Words[i]))
		}
		return nil
	case c.isBytes():
		return c.addBytes(v, i)
	case c.conversion.Class == typed.Decimal:
		word, err = c.conversion.Unscaled(v, i)
	case c.conversion.Class != typed.Int:
		word, err = c.conversion.Int(v, i, 8*width)
	}
	c.plain = appendWord(c.plain, word, width)
	c.bound(word)
	return err
}

func appendWord(dst []byte, word int64, width int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(word))[:len(dst)+width]
}

// sortable turns the bits of a float into an integer that is in the same order, and back.
func sortable(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

func (c *columnWriter) bound(word int64) {
	if !c.bounded {
		c.bounded, c.low, c.high = true, word, word
	}
	c.low, c.high = min(c.low, word), max(c.high, word)
}

func (c *columnWriter) addBytes(v *changelog.Vector, i int) *sqlerr.Error {
	b, err := c.conversion.Bytes(v, i)
	switch {
	case err != nil:
		return err
	case c.conversion.Class == typed.Decimal:
		c.plain = typed.AppendWidened(c.plain, b, c.width())
		return nil
	case c.Type.V == meta.ByteArray:
		c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(len(b)))
	}
	c.plain = append(c.plain, b...)
	b = b[:min(len(b), maxBoundBytes+1)]
	if !c.bounded || bytes.Compare(b, c.least) < 0 {
		c.least = append(c.least[:0], b...)
	}
	if !c.bounded || bytes.Compare(b, c.most) > 0 {
		c.most = append(c.most[:0], b...)
	}
	c.bounded = true
	return nil
}

func (c *columnWriter) endPage() {
	if len(c.defs) == 0 {
		return
	}
	if c.body = c.body[:0]; c.rep > 0 {
		c.body = appendLevels(c.body, c.reps, c.rep)
	}
	if c.body = appendLevels(c.body, c.defs, c.def); c.Type.V != meta.Boolean {
		c.body = append(c.body, c.plain...)
	} else {
		for i, bit := range c.plain {
			if i%8 == 0 {
				c.body = append(c.body, 0)
			}
			c.body[len(c.body)-1] |= bit << (i % 8)
		}
	}
	c.packed = pack(c.chunk.Codec, c.packed, c.body)
	header := meta.PageHeader{
		Type: meta.DataPage, UncompressedPageSize: int32(len(c.body)), CompressedPageSize: int32(len(c.packed)), CRC: int32(crc32.ChecksumIEEE(c.packed)),
	}
	page := meta.DataPageHeader{NumValues: int32(len(c.defs)), Encoding: meta.Plain, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE}
	page.Statistics.NullCount = int64(len(c.defs) - bytes.Count(c.defs, []byte{c.def}))
	header.DataPageHeader.Set(page)
	start := len(c.pages)
	c.pages = appendStruct(c.pages, &header)
	c.chunk.TotalUncompressedSize += int64(len(c.pages) - start + len(c.body))
	c.chunk.NumValues += int64(len(c.defs))
	c.pages, c.plain, c.defs, c.reps = append(c.pages, c.packed...), c.plain[:0], c.defs[:0], c.reps[:0]
}

// endChunk returns the column's pages, which will be at an offset in the file, and lets go of its buffers.
func (c *columnWriter) endChunk(offset int64) ([]byte, meta.ColumnMetaData) {
	c.endPage()
	pages, chunk := c.pages, c.chunk
	chunk.DataPageOffset, chunk.TotalCompressedSize = offset, int64(len(pages))
	if c.bounded && !c.isBytes() {
		c.least, c.most = c.storedBound(c.low, -1), c.storedBound(c.high, 1)
	}
	if len(c.least) > 0 && max(len(c.least), len(c.most)) <= maxBoundBytes {
		chunk.Statistics.MinValue, chunk.Statistics.MaxValue = c.least, c.most
	}
	*c = *newColumnWriter(c.leaf, chunk.PathInSchema, chunk.Codec)
	return pages, chunk
}

// storedBound spells low or high. A zero takes the sign of its side, as the format demands.
func (c *columnWriter) storedBound(word int64, side float64) []byte {
	if c.conversion.Class == typed.Float {
		x := math.Float64frombits(uint64(sortable(word)))
		if x == 0 {
			x = math.Copysign(0, side)
		}
		if word = int64(math.Float64bits(x)); c.Type.V == meta.Float {
			word = int64(math.Float32bits(float32(x)))
		}
	}
	return appendWord(nil, word, c.width())
}
