package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/format/internal/typed"
	"streamsql/internal/sqlerr"
)

// ErrUnfinished is the error for a file that begins as Parquet does, but has no footer.
var ErrUnfinished = malformed("the file has no footer").WithHint("It is cut short, or is still being written.")

// Selection is what is wanted of a file. Its numbers are positions in the codec's columns.
type Selection struct {
	Columns []int
	// Filters let row groups be passed over.
	Filters []connectors.Filter
	// From is the number of the first row to read, counted from 0.
	From int64
}

// File is being read. One goroutine at a time calls it.
type File struct {
	// Identity is a hash of the footer.
	Identity uint64

	source io.ReaderAt
	size   int64
	// columns has a node for each selected column, or nil if the file lacks it.
	columns []*node
	binder
	tests []test
	// groups are the row groups after the current one, which ends before the row end.
	groups         []meta.RowGroup
	row, end, from int64
	cursors        []*cursor
}

// Open reads a file's footer. An error of source comes back as it is.
func (c Codec) Open(source io.ReaderAt, size int64, want Selection) (*File, error) {
	f := &File{source: source, size: size, binder: binder{zone: c.Zone}, from: want.From}
	footer, err := f.readFooter()
	if err != nil {
		return nil, err
	}
	schema := schemaReader{elements: footer.Schema}
	root, fault := schema.read(nil, 0)
	if fault != nil {
		return nil, fault
	}
	if f.groups = footer.RowGroups; slices.ContainsFunc(f.groups, func(g meta.RowGroup) bool {
		return len(g.Columns) != schema.leaves || g.NumRows < 0 || g.NumRows > 1<<40
	}) {
		return nil, malformed("a row group does not fit the schema")
	}
	places := typed.Match(c.Columns, names(root.children))
	if len(places) > 0 && slices.Max(places) < 0 {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "the file has none of the table's columns").
			WithDetail("It has %.500s.", strings.Join(names(root.children), ", "))
	}
	f.columns = make([]*node, len(want.Columns))
	for i, column := range want.Columns {
		if places[column] >= 0 {
			if f.columns[i], fault = f.bind(c.Columns[column], root.children[places[column]], "", false); fault != nil {
				return nil, fault
			}
		}
	}
	for _, filter := range want.Filters {
		if i := slices.Index(want.Columns, filter.Column); i >= 0 && f.columns[i] != nil && f.columns[i].children == nil {
			f.tests = append(f.tests, newTest(filter, f.leaves[f.columns[i].leaves[0]], footer))
		}
	}
	return f, nil
}

func (f *File) readAt(offset, size int64) ([]byte, error) {
	data := make([]byte, size)
	if n, err := f.source.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

func (f *File) readFooter() (*meta.FileMetaData, error) {
	const guess, trailer = 16 << 10, 8
	tail, err := f.readAt(max(f.size-guess, 0), min(f.size, guess))
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(string(tail), "PARE"):
		return nil, sqlerr.Unsupported("an encrypted Parquet file")
	case len(tail) < len(magic)+trailer || string(tail[len(tail)-len(magic):]) != magic:
		head, err := f.readAt(0, min(f.size, int64(len(magic))))
		if err == nil && strings.HasPrefix(magic, string(head)) {
			return nil, ErrUnfinished
		} else if err == nil {
			err = malformed("the file does not begin with %q", magic)
		}
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailer:]))
	if size > maxFooterBytes || size+trailer > f.size {
		return nil, malformed("the footer is longer than the file, or than %d MB", maxFooterBytes>>20)
	}
	if size+trailer > int64(len(tail)) {
		if tail, err = f.readAt(f.size-size-trailer, size+trailer); err != nil {
			return nil, err
		}
	}
	tail = tail[int64(len(tail))-size-trailer:][:size]
	f.Identity = xxh3.Hash(tail)
	var footer meta.FileMetaData
	if n, err := unmarshal(tail, &footer); err != nil {
		return nil, err
	} else if n == 0 {
		return nil, malformed("the footer is cut short")
	}
	return &footer, nil
}

// Next returns the next rows, about a batch of them and not yet decoded, or io.EOF. After another error the file must be opened again.
func (f *File) Next() (*Run, error) {
	for {
		for f.row == f.end {
			if len(f.groups) == 0 {
				return nil, io.EOF
			}
			if err := f.enterGroup(); err != nil {
				return nil, err
			}
		}
		run := &Run{First: f.row, Rows: int(min(f.end-f.row, changelog.BatchRows)), file: f, pieces: make([][]piece, len(f.cursors))}
		if f.row < f.from {
			run.Rows = int(min(f.from-f.row, int64(run.Rows)))
		}
		for _, c := range f.cursors {
			run.Rows = min(run.Rows, c.batchRows)
		}
		for i, c := range f.cursors {
			var err error
			if run.pieces[i], err = c.take(run.Rows); errors.Is(err, errNoPage) {
				return nil, malformed("column %q has fewer rows than its row group", c.path)
			} else if err != nil {
				return nil, err
			}
		}
		f.row += int64(run.Rows)
		if run.Last = f.row == f.end && len(f.groups) == 0; f.row > f.from {
			return run, nil
		}
	}
}

// enterGroup moves into the next row group, or past it if nothing in it is wanted.
func (f *File) enterGroup() error {
	group := f.groups[0]
	f.groups, f.end, f.cursors = f.groups[1:], f.end+group.NumRows, nil
	if f.end <= f.from || group.NumRows == 0 || slices.ContainsFunc(f.tests, func(t test) bool { return t.excludes(&group) }) {
		f.row = f.end
		return nil
	}
	for _, l := range f.leaves {
		c, err := f.newCursor(l, &group.Columns[l.column], group.NumRows)
		if err != nil {
			return err
		}
		f.cursors = append(f.cursors, c)
	}
	return nil
}
