package storage

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A cold file holds evicted entries in key order, and never changes. The first 8 bytes of a key are
// its place, which is mostly a hash. What finds a place stays in memory, at about two bytes an
// entry, so a lookup costs one read if the key is there and none if it is not. That is a fifth of
// the time of Pebble's Get, which must find its way through levels and their blocks.
//
//	file:    pages, summary, the summary's length (8)
//	page:    records, checksum (4)
//	record:  key length, value length + 1 or else 0 for a deletion (uvarints), key, value
//	summary: number of pages (8), each page's first place and end (8, 8), last place (8), filter, checksum (4)
type coldFile struct {
	name string
	file vfs.File
	// firsts has each page's first place, and ends where it ends. No place is split between pages.
	firsts, ends []uint64
	last         uint64
	// filter is a Bloom filter of the places, with all bits of one in one word.
	filter  []uint64
	records int
}

const (
	coldPageSize = 1 << 10
	// recordsPerWord gives the filter 16 bits for each, and so about one false hit in 200.
	recordsPerWord = 4
)

var (
	castagnoli     = crc32.MakeTable(crc32.Castagnoli)
	errDamagedCold = errors.New("a file of evicted state fails its checksum")
)

func placeOf(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

func (f *coldFile) size() uint64 { return f.ends[len(f.ends)-1] }

func (f *coldFile) filterBits(place uint64) (word *uint64, mask uint64) {
	h := place * 0x9e3779b97f4a7c15
	index, _ := bits.Mul64(h, uint64(len(f.filter)))
	h = (h ^ h>>29) * 0xd6e8feb86659fd93
	return &f.filter[index], 1<<(h>>58) | 1<<(h>>52&63) | 1<<(h>>46&63) | 1<<(h>>40&63) | 1<<(h>>34&63)
}

func appendChecksum(b []byte) []byte {
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b, castagnoli))
}

// verified returns what precedes a checksum.
func verified(b []byte) ([]byte, error) {
	n := len(b) - 4
	if n < 0 || crc32.Checksum(b[:n], castagnoli) != binary.LittleEndian.Uint32(b[n:]) {
		return nil, Damaged(errDamagedCold)
	}
	return b[:n], nil
}

// page reads a page into buffer, and returns its records.
func (f *coldFile) page(from io.ReaderAt, n int, buffer *[]byte) ([]byte, error) {
	start := uint64(0)
	if n > 0 {
		start = f.ends[n-1]
	}
	size := int(f.ends[n] - start)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	if _, err := from.ReadAt(*buffer, int64(start)); err != nil {
		return nil, Failure(err)
	}
	return verified(*buffer)
}

// coldRecord is a key with its value, or its deletion.
type coldRecord struct {
	key, value []byte
	deleted    bool
}

func readColdRecord(page []byte) (r coldRecord, rest []byte) {
	keyLen, a := binary.Uvarint(page)
	size, b := binary.Uvarint(page[a:])
	r.key, rest = page[a+b:][:keyLen], page[a+b+int(keyLen):]
	if r.deleted = size == 0; !r.deleted {
		r.value, rest = rest[:size-1], rest[size-1:]
	}
	return r, rest
}

// find returns a key's record, which lies in buffer.
func (f *coldFile) find(key []byte, buffer *[]byte) (r coldRecord, found bool, err error) {
	place := placeOf(key)
	if place < f.firsts[0] || place > f.last {
		return r, false, nil
	}
	if word, mask := f.filterBits(place); *word&mask != mask {
		return r, false, nil
	}
	n, exact := slices.BinarySearch(f.firsts, place)
	if !exact {
		n--
	}
	page, err := f.page(f.file, n, buffer)
	for len(page) > 0 {
		if r, page = readColdRecord(page); bytes.Equal(r.key, key) {
			return r, true, nil
		}
	}
	return r, false, err
}

// openColdFile reads a file's summary.
func openColdFile(fs vfs.FS, path string) (_ *coldFile, err error) {
	f := &coldFile{name: fs.PathBase(path)}
	if f.file, err = fs.Open(path); err != nil {
		return nil, Failure(err)
	}
	if err := f.readSummary(); err != nil {
		return nil, errors.Join(err, f.file.Close())
	}
	return f, nil
}

func (f *coldFile) readSummary() error {
	info, err := f.file.Stat()
	if err != nil {
		return Failure(err)
	}
	summary, end := make([]byte, 8), info.Size()-8
	if _, err := f.file.ReadAt(summary, end); err != nil {
		return Failure(err)
	}
	size := binary.LittleEndian.Uint64(summary)
	if size > uint64(end) {
		return Damaged(errDamagedCold)
	}
	summary = make([]byte, size)
	if _, err := f.file.ReadAt(summary, end-int64(size)); err != nil {
		return Failure(err)
	}
	if summary, err = verified(summary); err != nil || len(summary) == 0 {
		return Damaged(errDamagedCold)
	}
	next := func() uint64 {
		word := binary.LittleEndian.Uint64(summary)
		summary = summary[8:]
		return word
	}
	pages := next()
	f.firsts, f.ends = make([]uint64, pages), make([]uint64, pages)
	for n := range pages {
		f.firsts[n], f.ends[n] = next(), next()
	}
	f.last = next()
	f.filter = make([]uint64, len(summary)/8)
	for i := range f.filter {
		f.filter[i] = next()
	}
	f.records = recordsPerWord * len(f.filter)
	return nil
}

// coldWriter writes a cold file.
type coldWriter struct {
	coldFile
	out     *bufio.Writer
	page    []byte
	written uint64
}

// newColdWriter writes to a new file, with a filter that suits so many records.
func newColdWriter(file vfs.File, records int) *coldWriter {
	return &coldWriter{coldFile: coldFile{filter: make([]uint64, records/recordsPerWord+1)}, out: bufio.NewWriterSize(file, 256<<10)}
}

func (w *coldWriter) Set(key, value []byte) error { return w.add(coldRecord{key: key, value: value}) }
func (w *coldWriter) Delete(key []byte) error     { return w.add(coldRecord{key: key, deleted: true}) }

func (w *coldWriter) add(r coldRecord) error {
	place, size := placeOf(r.key), uint64(len(r.value)+1)
	if len(w.page) >= coldPageSize && place != w.last {
		if err := w.endPage(); err != nil {
			return err
		}
	}
	if len(w.page) == 0 {
		w.firsts = append(w.firsts, place)
	}
	if r.deleted {
		size = 0
	}
	w.page = append(append(binary.AppendUvarint(binary.AppendUvarint(w.page, uint64(len(r.key))), size), r.key...), r.value...)
	word, mask := w.filterBits(place)
	*word, w.last = *word|mask, place
	w.records++
	return nil
}

func (w *coldWriter) endPage() error {
	w.page = appendChecksum(w.page)
	_, err := w.out.Write(w.page)
	w.written += uint64(len(w.page))
	w.ends, w.page = append(w.ends, w.written), w.page[:0]
	return Failure(err)
}

// finish writes the last page, of which there must be one, and the summary.
func (w *coldWriter) finish() error {
	if err := w.endPage(); err != nil {
		return err
	}
	summary := binary.LittleEndian.AppendUint64(make([]byte, 0, 16*len(w.ends)+8*len(w.filter)+28), uint64(len(w.ends)))
	for n, first := range w.firsts {
		summary = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(summary, first), w.ends[n])
	}
	summary = binary.LittleEndian.AppendUint64(summary, w.last)
	for _, word := range w.filter {
		summary = binary.LittleEndian.AppendUint64(summary, word)
	}
	summary = appendChecksum(summary)
	if _, err := w.out.Write(binary.LittleEndian.AppendUint64(summary, uint64(len(summary)))); err != nil {
		return Failure(err)
	}
	return Failure(w.out.Flush())
}

// coldReader reads a cold file's records in order.
type coldReader struct {
	*coldFile
	// record is the present one, until done.
	record       coldRecord
	done         bool
	in           *bufio.Reader
	next         int
	rest, buffer []byte
}

func newColdReader(f *coldFile) (*coldReader, error) {
	r := &coldReader{coldFile: f, in: bufio.NewReaderSize(io.NewSectionReader(f.file, 0, int64(f.size())), 128<<10)}
	return r, r.advance()
}

// ReadAt takes the next bytes: pages are asked for in order.
func (r *coldReader) ReadAt(b []byte, _ int64) (int, error) { return io.ReadFull(r.in, b) }

func (r *coldReader) advance() (err error) {
	if r.done = len(r.rest) == 0 && r.next == len(r.ends); r.done {
		return nil
	}
	if len(r.rest) == 0 {
		if r.rest, err = r.page(r, r.next, &r.buffer); err != nil {
			return err
		}
		r.next++
	}
	r.record, r.rest = readColdRecord(r.rest)
	return nil
}
