package parquet

import (
	"encoding/binary"

	meta "github.com/parquet-go/parquet-go/format"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// Writer makes the bytes of one file. Its methods append those that are ready. After an error it is of no use.
type Writer struct {
	footer     footer
	shredders  []*shredder
	columns    []*columnWriter
	groupBytes int
	// offset is how many bytes have been handed out, and rows how many rows are held.
	offset, rows int64
}

// footer and rowGroup are the fields of [meta.FileMetaData] and [meta.RowGroup] that are written. The library's own
// always write a row group's ordinal, which is optional, and too small for a file of more than 32,768 groups.
type footer struct {
	Version      int32                `thrift:"1,required"`
	Schema       []meta.SchemaElement `thrift:"2,required"`
	NumRows      int64                `thrift:"3,required"`
	RowGroups    []rowGroup           `thrift:"4,required"`
	CreatedBy    string               `thrift:"6,optional"`
	ColumnOrders []meta.ColumnOrder   `thrift:"7,optional"`
}

type rowGroup struct {
	Columns       []meta.ColumnChunk `thrift:"1,required"`
	TotalByteSize int64              `thrift:"2,required"`
	NumRows       int64              `thrift:"3,required"`
	FileOffset    int64              `thrift:"5,optional"`
}

// NewWriter begins a file.
func (c Codec) NewWriter() (*Writer, error) {
	w := &Writer{groupBytes: int(blockSize.Get(c.Options)), footer: footer{Version: 1, CreatedBy: "streamsqld"}}
	w.footer.Schema = append(w.footer.Schema, meta.SchemaElement{Name: "schema"})
	w.footer.Schema[0].NumChildren.Set(int32(len(c.Columns)))
	for _, column := range c.Columns {
		w.footer.Schema = appendElements(w.footer.Schema, column.Label(), column.Type, meta.Optional)
	}
	root, err := (&schemaReader{elements: w.footer.Schema}).read(nil, 0)
	if err != nil {
		return nil, err
	}
	b, nodes := binder{zone: c.Zone}, make([]*node, len(c.Columns))
	for i, column := range c.Columns {
		if nodes[i], err = b.bind(column, root.children[i], "", false); err != nil {
			return nil, err
		}
	}
	for i, path := range leafPaths(nil, root, nil) {
		w.columns = append(w.columns, newColumnWriter(b.leaves[i], path, codecNames[compression.Get(c.Options)]))
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, meta.ColumnOrder{Value: &meta.TypeDefinedOrder{}})
	}
	for _, n := range nodes {
		w.shredders = append(w.shredders, w.newShredder(n))
	}
	return w, nil
}

func leafPaths(paths [][]string, f *field, path []string) [][]string {
	if f.isLeaf() {
		return append(paths, path)
	}
	for _, child := range f.children {
		paths = leafPaths(paths, child, append(path[:len(path):len(path)], child.Name))
	}
	return paths
}

// Append adds rows.
func (w *Writer) Append(dst []byte, run format.Run) ([]byte, error) {
	for i, s := range w.shredders {
		for row := run.From; row < run.To; row++ {
			if err := s.add(run.Cols[i], row, 0, 0); err != nil {
				return dst, sqlerr.New(err.Code, "column %q: %s", s.Name, err.Message)
			}
		}
	}
	for _, c := range w.columns {
		if len(c.plain) >= pageBytes || len(c.defs) >= pageSlots {
			c.endPage()
		}
	}
	if w.rows += int64(run.To - run.From); w.Held() >= w.groupBytes {
		return w.Flush(dst), nil
	}
	return dst, nil
}

// Held returns the size of the rows that have not been handed out.
func (w *Writer) Held() (size int) {
	for _, c := range w.columns {
		size += len(c.pages) + len(c.plain) + 2*len(c.defs)
	}
	return size
}

// Flush ends the row group.
func (w *Writer) Flush(dst []byte) []byte {
	if w.offset == 0 {
		dst, w.offset = append(dst, magic...), int64(len(magic))
	}
	if w.rows == 0 {
		return dst
	}
	group := rowGroup{NumRows: w.rows, FileOffset: w.offset}
	for _, c := range w.columns {
		pages, chunk := c.endChunk(w.offset)
		dst, w.offset = append(dst, pages...), w.offset+int64(len(pages))
		group.Columns, group.TotalByteSize = append(group.Columns, meta.ColumnChunk{MetaData: chunk}), group.TotalByteSize+chunk.TotalUncompressedSize
	}
	w.footer.RowGroups, w.footer.NumRows, w.rows = append(w.footer.RowGroups, group), w.footer.NumRows+w.rows, 0
	return dst
}

// End ends the file.
func (w *Writer) End(dst []byte) []byte {
	dst = w.Flush(dst)
	start := len(dst)
	dst = appendStruct(dst, &w.footer)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start)), magic...)
}

// shredder takes values apart into the slots of their leaves.
type shredder struct {
	*node
	columns  []*columnWriter
	children []*shredder
	parts    []*changelog.Vector
}

func (w *Writer) newShredder(n *node) *shredder {
	s := &shredder{node: n, columns: w.columns[n.leaves[0]:][:len(n.leaves)], parts: changelog.NewParts(n.Type)}
	for _, child := range n.children {
		s.children = append(s.children, w.newShredder(child))
	}
	return s
}

// add takes value i of v. Def is the level of the value around it.
func (s *shredder) add(v *changelog.Vector, i int, def, rep uint8) *sqlerr.Error {
	switch {
	case v.IsNull(i) && def == s.def:
		return sqlerr.New(sqlerr.NullValueNotAllowed, "the key of a map cannot be NULL in Parquet")
	case v.IsNull(i):
		s.addEmpty(def, rep)
		return nil
	case s.children == nil:
		return s.columns[0].add(v, i, rep)
	}
	v.Unpack(i, s.parts)
	if def = s.def; s.parts[0].Len() == 0 {
		s.addEmpty(def, rep)
	} else if s.Type.Kind != changelog.Row {
		def++
	}
	for entry := range s.parts[0].Len() {
		for n, child := range s.children {
			if err := child.add(s.parts[n], entry, def, rep); err != nil {
				return err
			}
		}
		rep = s.rep
	}
	return nil
}

func (s *shredder) addEmpty(def, rep uint8) {
	for _, c := range s.columns {
		c.defs, c.reps = append(c.defs, def), append(c.reps, rep)
		c.chunk.Statistics.NullCount++
	}
}
