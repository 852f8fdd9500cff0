package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"sync"

	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/connectors/format"
	"streamsql/connectors/format/internal/typed"
	"streamsql/connectors/format/internal/wire"
	"streamsql/internal/sqlerr"
)

// page is a data or dictionary page. The runs that share it decode it once, and then only read it.
type page struct {
	*leaf
	header     meta.PageHeader
	codec      meta.CompressionCodec
	body       []byte
	dictionary *page
	// slots counts its values, NULLs and empty arrays.
	slots int

	once sync.Once
	err  *sqlerr.Error
	// values ends with a NULL, and index has each slot's place in it.
	values
	index      []int32
	defs, reps []uint8
}

// values are converted to their column's type. One that could not be is NULL, and has a fault.
type values struct {
	vector *changelog.Vector
	faults map[int32]*sqlerr.Error
}

func (p *page) decode() *sqlerr.Error {
	p.once.Do(func() { p.err, p.body = p.read(), nil })
	return p.err
}

func (p *page) read() (err *sqlerr.Error) {
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(p.body) {
		return malformed("the checksum of a page is wrong")
	}
	var reps, defs []byte
	in, size, codec := wire.Input{Data: p.body}, int(p.header.UncompressedPageSize), p.codec
	encoding := meta.Plain
	if v2 := p.header.DataPageHeaderV2.V; p.header.Type == meta.DataPageV2 {
		reps, defs, encoding = in.Take(uint64(v2.RepetitionLevelsByteLength)), in.Take(uint64(v2.DefinitionLevelsByteLength)), v2.Encoding
		if size -= len(reps) + len(defs); v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = meta.Uncompressed
		}
	}
	if in.Data, err = unpack(codec, in.Data, max(size, 0)); err != nil {
		return err
	}
	switch v1 := p.header.DataPageHeader.V; p.header.Type {
	case meta.DictionaryPage:
		p.values, err = p.convert(encoding, in.Data, p.slots)
		return err
	case meta.DataPage:
		if p.rep > 0 && v1.RepetitionLevelEncoding != meta.RLE || p.def > 0 && v1.DefinitionLevelEncoding != meta.RLE {
			return sqlerr.Unsupported("the Parquet encoding %s for levels", meta.BitPacked)
		}
		if encoding = v1.Encoding; p.rep > 0 {
			reps = in.Take(in.Fixed(4))
		}
		if p.def > 0 {
			defs = in.Take(in.Fixed(4))
		}
	}
	if p.reps, err = readLevels(reps, p.rep, p.slots); err != nil {
		return err
	}
	if p.defs, err = readLevels(defs, p.def, p.slots); err != nil {
		return err
	}
	return p.readIndex(encoding, in)
}

func readLevels(data []byte, most uint8, n int) ([]uint8, *sqlerr.Error) {
	levels := make([]uint8, n)
	if most == 0 {
		return levels, nil
	}
	return levels, readHybrid(levels, data, bits.Len8(most))
}

func (p *page) readIndex(encoding meta.Encoding, in wire.Input) (err *sqlerr.Error) {
	present := 0
	for _, def := range p.defs {
		if def == p.def {
			present++
		}
	}
	p.index = make([]int32, p.slots)
	//nolint:staticcheck // Files still have the older name of the encoding.
	if encoding != meta.RLEDictionary && encoding != meta.PlainDictionary || present == 0 {
		p.values, err = p.convert(encoding, in.Data, present)
		changelog.Sequence(p.index, present)
	} else {
		err = p.readReferences(in, p.index[:present])
	}
	if err != nil {
		return err
	}
	for i, null := p.slots-1, int32(p.vector.Len()-1); i >= present; i-- {
		if p.defs[i] == p.def {
			present--
			p.index[i] = p.index[present]
		} else {
			p.index[i] = null
		}
	}
	return nil
}

func (p *page) readReferences(in wire.Input, index []int32) *sqlerr.Error {
	width := int(in.Fixed(1))
	if p.dictionary == nil || width > 32 {
		return malformed("a page refers to a dictionary that is not there")
	}
	if err := p.dictionary.decode(); err != nil {
		return err
	}
	p.values = p.dictionary.values
	if err := readHybrid(index, in.Data, width); err != nil {
		return err
	}
	if slices.Min(index) < 0 || int(slices.Max(index)) >= p.dictionary.slots {
		return malformed("a page refers to a value that its dictionary lacks")
	}
	return nil
}

// convert reads n values.
func (l *leaf) convert(encoding meta.Encoding, data []byte, n int) (values, *sqlerr.Error) {
	raw, err := l.readValues(encoding, data, n)
	if err != nil {
		return values{}, err
	}
	out, c := values{vector: changelog.NewVector(l.to)}, l.conversion()
	if c == nil && n > 0 {
		return values{}, malformed("a column of NULLs has values")
	}
	if l.Type.V == meta.Int32 && n > 0 {
		for i, word := range raw.words {
			if raw.words[i] = int64(int32(word)); c.Class == typed.Unsigned {
				raw.words[i] = int64(uint32(word))
			}
		}
	}
	if n == 0 || l.needsNoConversion(c, raw) {
		if out.vector.Words = raw.words; l.isBytes() {
			out.vector.Data = raw.data
		}
		out.vector.AppendNull()
		return out, nil
	}
	out.vector.Words = make([]int64, 0, n+1)
	for i, word := range raw.words {
		if err := l.appendValue(out.vector, c, word, raw.data); err != nil {
			if out.faults == nil {
				out.faults = map[int32]*sqlerr.Error{}
			}
			out.faults[int32(i)] = err
			out.vector.AppendNull()
		}
	}
	out.vector.AppendNull()
	return out, nil
}

// needsNoConversion reports whether the words are already those of the column's type.
func (l *leaf) needsNoConversion(c *typed.Conversion, raw physical) bool {
	switch kind := l.to.Kind; {
	case c.Class == typed.Int:
		return kind == changelog.Int8 || kind == changelog.Int4 && l.Type.V == meta.Int32
	case c.Class == typed.Float:
		return kind == changelog.Float8 && l.Type.V == meta.Double
	case c.Class != typed.Text && c.Class != typed.Bytes:
		return false
	case kind == changelog.Text:
		return !slices.ContainsFunc(raw.words, func(word int64) bool { return !format.IsText(span(raw.data, word)) })
	default:
		return kind == changelog.Bytea
	}
}

func span(data []byte, word int64) []byte {
	offset, length := changelog.SpanOf(word)
	return data[offset : offset+length]
}

func (l *leaf) appendValue(v *changelog.Vector, c *typed.Conversion, word int64, data []byte) *sqlerr.Error {
	switch kind := l.Type.V; {
	case kind == meta.Float:
		return c.AppendFloat(v, float64(math.Float32frombits(uint32(word))))
	case kind == meta.Double:
		return c.AppendFloat(v, math.Float64frombits(uint64(word)))
	case l.isBytes():
		b := span(data, word)
		if kind == meta.Int96 && len(b) != 12 || c.Class == typed.UUID && len(b) != 16 {
			return malformed("a value has %d bytes", len(b))
		} else if kind != meta.Int96 {
			return c.AppendBytes(v, b)
		}
		date := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - datetime.JulianDay(0)
		micros, err := datetime.DateToTimestamp(date)
		if err != nil {
			return err
		}
		return c.AppendInt(v, micros+int64(binary.LittleEndian.Uint64(b))/1000)
	case c.Class == typed.Decimal:
		return c.AppendUnscaled(v, word)
	}
	return c.AppendInt(v, word)
}
