package parquet

import (
	"errors"

	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// readAhead is how much of a column is read at once, since a read of an object store is slow to begin.
const readAhead = 2 << 20

var errNoPage = errors.New("the column has no further page")

// cursor reads the pages of one column of a row group.
type cursor struct {
	*leaf
	file  *File
	codec meta.CompressionCodec
	// batchRows is how many rows are expected to fill a batch.
	batchRows int
	// ahead has been read, and offset up to end has not.
	ahead       []byte
	offset, end int64

	dictionary *page
	// rest is what is left of the current page.
	rest piece
}

// piece is the slots from up to to of a page.
type piece struct {
	*page
	from, to int
}

func (f *File) newCursor(l *leaf, chunk *meta.ColumnChunk, rows int64) (*cursor, error) {
	m := &chunk.MetaData
	c := &cursor{leaf: l, file: f, codec: m.Codec, offset: m.DataPageOffset}
	if m.DictionaryPageOffset > 0 && (c.offset == 0 || m.DictionaryPageOffset < c.offset) {
		c.offset = m.DictionaryPageOffset
	}
	switch {
	case chunk.FilePath != "" || chunk.CryptoMetadata.Value != nil:
		return nil, sqlerr.Unsupported("column %q, which is encrypted or in another file,", l.path)
	case c.offset < 0 || m.TotalCompressedSize < 0 || m.TotalCompressedSize > f.size-c.offset:
		return nil, malformed("column %q lies outside the file", l.path)
	}
	if err := checkCodec(m.Codec); err != nil {
		return nil, err
	}
	c.end, c.batchRows = c.offset+m.TotalCompressedSize, int(max(changelog.BatchBytes/max(m.TotalUncompressedSize/rows, 1), 1))
	return c, nil
}

// need has n bytes read ahead. Pages keep the buffers that they are in, so none is used again.
func (c *cursor) need(n int) error {
	if len(c.ahead) >= n {
		return nil
	}
	size := min(int64(max(n-len(c.ahead), readAhead)), c.end-c.offset)
	if int64(len(c.ahead))+size < int64(n) {
		return errNoPage
	}
	joined := make([]byte, int64(len(c.ahead))+size)
	if read, err := c.file.source.ReadAt(joined[copy(joined, c.ahead):], c.offset); int64(read) < size {
		return err
	}
	c.ahead, c.offset = joined, c.offset+size
	return nil
}

// readPage returns the next page of any type.
func (c *cursor) readPage() (*page, error) {
	p := &page{leaf: c.leaf, codec: c.codec, dictionary: c.dictionary}
	for {
		n, fault := unmarshal(c.ahead, &p.header)
		if fault != nil {
			return nil, fault
		} else if n > 0 {
			c.ahead = c.ahead[n:]
			break
		} else if len(c.ahead) > maxFooterBytes {
			return nil, malformed("the header of a page does not end")
		}
		if err := c.need(len(c.ahead) + 1); err != nil {
			return nil, err
		}
	}
	h := &p.header
	p.slots = int(h.DataPageHeader.V.NumValues | h.DataPageHeaderV2.V.NumValues | h.DictionaryPageHeader.V.NumValues)
	if uint32(h.CompressedPageSize) > maxPageBytes || uint32(h.UncompressedPageSize) > maxPageBytes || uint(p.slots) > maxPageValues {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a page of column %q has more than %d MB or %d values", c.path, maxPageBytes>>20, maxPageValues)
	}
	if err := c.need(int(h.CompressedPageSize)); err != nil {
		return nil, err
	}
	p.body, c.ahead = c.ahead[:h.CompressedPageSize:h.CompressedPageSize], c.ahead[h.CompressedPageSize:]
	return p, nil
}

// fill moves on to a data page that has slots left.
func (c *cursor) fill() error {
	for c.rest.from == c.rest.to {
		p, err := c.readPage()
		if err != nil {
			return err
		}
		switch p.header.Type {
		case meta.DictionaryPage:
			c.dictionary = p
		case meta.DataPage, meta.DataPageV2:
			c.rest = piece{p, 0, p.slots}
		}
	}
	return nil
}

// take returns the slots of the next rows. It decodes only the pages of a repeated column, whose levels tell where rows end.
func (c *cursor) take(rows int) (pieces []piece, _ error) {
	for rows > 0 || c.rep > 0 {
		if err := c.fill(); errors.Is(err, errNoPage) && rows == 0 {
			break
		} else if err != nil {
			return nil, err
		}
		taken := c.rest
		if c.rep == 0 {
			taken.to = min(taken.to, taken.from+rows)
			rows -= taken.to - taken.from
		} else if err := taken.decode(); err != nil {
			return nil, err
		} else {
			for taken.to = taken.from; taken.to < c.rest.to && (rows > 0 || taken.reps[taken.to] > 0); taken.to++ {
				if taken.reps[taken.to] == 0 {
					rows--
				}
			}
		}
		if pieces, c.rest.from = append(pieces, taken), taken.to; c.rest.from < c.rest.to {
			break
		}
	}
	return pieces, nil
}
