package format

import (
	"bytes"
	"fmt"
	"iter"
	"unicode/utf8"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// Padding is how far past the end of its records [Block.Padded] can be read.
const Padding = 64

var padding = [Padding]byte{'\n'}

// Block is a run of whole records.
type Block struct {
	// Data holds the records. A decoder leaves them as they are, but appends
	// padding and unescaped text, which costs a copy unless the capacity is
	// twice the length plus Padding.
	Data []byte
	// Layout is that of the stream which Data is a piece of.
	Layout Layout
	// Ends, if there is no Layout, has the end of each message. A newline follows each.
	Ends []int
}

// Padded returns Data followed by a newline and zeros, so that a scan may load
// whole words anywhere in a record, and always finds the end of a line.
func (b Block) Padded() []byte { return append(b.Data, padding[:]...) }

// Messages yields the place of each message. A block with a Layout has none.
func (b Block) Messages() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := 0
		for _, end := range b.Ends {
			if !yield(Span{start, end}) {
				return
			}
			start = end + 1
		}
	}
}

// Span is the place of a record in a block's Data, without its line ending.
type Span struct{ Start, End int }

// Fault is a record that could not be read.
type Fault struct {
	Record Span
	// Column is the column or nested field at fault, if one is.
	Column string
	Err    *sqlerr.Error
}

// Rows is what a block decodes to.
type Rows struct {
	// Cols has an entry for each of the schema's columns, nil for one that is not wanted.
	Cols    []*changelog.Vector
	Weights []int64
	// Records has, for each row, the record that it came from.
	Records []Span
	Faults  []Fault
}

// Len returns the number of rows.
func (r *Rows) Len() int { return len(r.Weights) }

// EndRow completes a row whose values were appended to each wanted column.
func (r *Rows) EndRow(weight int64, record Span) {
	r.Weights, r.Records = append(r.Weights, weight), append(r.Records, record)
}

// Truncate keeps the first n rows, and drops any part of a further one.
func (r *Rows) Truncate(n int) {
	for _, v := range r.Cols {
		if v != nil {
			v.Truncate(n)
		}
	}
	r.Weights, r.Records = r.Weights[:n], r.Records[:n]
}

// Reject drops what a faulty record added from row first on, and notes the fault.
func (r *Rows) Reject(first int, fault Fault) {
	r.Truncate(first)
	r.Faults = append(r.Faults, fault)
}

// Lines is the layout of a stream with one record on each line.
type Lines struct{}

// Whole returns the length of data up to its last newline.
func (Lines) Whole(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }

// Begin passes over a byte order mark. It serves as a [Codec]'s Begin.
func (Lines) Begin(head []byte, whole bool) (Layout, int, *sqlerr.Error) {
	mark := []byte("\ufeff")
	switch {
	case bytes.HasPrefix(head, mark):
		return Lines{}, len(mark), nil
	case !whole && bytes.HasPrefix(mark, head):
		return nil, 0, nil
	}
	return Lines{}, 0, nil
}

// IsText reports whether b is UTF-8 without NUL, as all text values are.
func IsText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// CheckText returns an error that names the first byte for which b is not text.
func CheckText(b []byte) *sqlerr.Error {
	at, err := sqlerr.CheckText(unsafecast.String(b))
	if err == nil {
		return nil
	}
	return sqlerr.New(err.Code, "%s at character %d", err.Message, utf8.RuneCount(b[:at])+1).
		WithHint("The data must be uncompressed UTF-8 text without NUL bytes. Save it as UTF-8.")
}

// TooLong returns the error for a record of more than MaxRecordBytes.
func TooLong() *sqlerr.Error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "record is longer than %d MB", MaxRecordBytes>>20)
}

// Placed returns err with its place and column, if it has one, before its message.
func Placed(err *sqlerr.Error, place, column string) *sqlerr.Error {
	if column != "" {
		place += fmt.Sprintf(", column %q", column)
	}
	located := *err
	located.Message = place + ": " + err.Message
	return &located
}
