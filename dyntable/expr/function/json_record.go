package function

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(jsonFamily, func(f *family) {
		isRow := func(args types) bool { return args[0].Kind == changelog.Row }
		for _, t := range jsonTypes {
			params := types{expr.AnyElement, t.Type}
			f.add(t.name+"_populate_record", "The row that an object spells. Missing keys take their values from the first argument.",
				rowwise(params, expr.AnyElement, populateRecord).accepting(isRow).takesNulls().stable())
			f.add(t.name+"_populate_recordset", "The rows that an array of objects spells, as for "+t.name+"_populate_record.",
				generated(params, expr.AnyElement, populateRecords).accepting(isRow).takesNulls().stable())
		}
	})
}

func populateRecord(s *expr.Site) rowFunc {
	reader := newRecordReader(s.Args[0], s.Env.Location())
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		if args[1].IsNull(i) {
			out.AppendFrom(args[0], i)
			return nil
		}
		return reader.read(out, jsonb.Of(args[1].Bytes(i)), bytesOrNone(args[0], i))
	}
}

func populateRecords(s *expr.Site) expr.Generator {
	reader, rows, next := newRecordReader(s.Args[0], s.Env.Location()), changelog.NewVector(s.Args[0]), 0
	var elements []jsonb.Value
	return expr.Generator{
		Open: func(args []*changelog.Vector, row int) (err *sqlerr.Error) {
			rows.Reset()
			if next = 0; args[1].IsNull(row) {
				return nil
			}
			elements, err = listElements(elements[:0], args[1:], row)
			for i := 0; i < len(elements) && err == nil; i++ {
				if err = reader.read(rows, elements[i], bytesOrNone(args[0], row)); err == nil {
					err = expr.CheckSize(0, len(rows.Data))
				}
			}
			return err
		},
		Next: func(out []*changelog.Vector) bool {
			if next == rows.Len() {
				return false
			}
			changelog.ReadRow(out, rows.Bytes(next))
			next++
			return true
		},
	}
}

// recordReader makes rows of objects.
type recordReader struct {
	fields  []changelog.Column
	parts   []*changelog.Vector
	readers []jsonReader
}

func newRecordReader(t changelog.Type, zone *time.Location) *recordReader {
	r := &recordReader{fields: t.Fields, parts: changelog.NewParts(t)}
	for _, field := range t.Fields {
		r.readers = append(r.readers, newJSONReader(field.Type, zone))
	}
	return r
}

// read adds the row that an object spells. The stored row base, which may be empty, fills its gaps.
func (r *recordReader) read(out *changelog.Vector, object jsonb.Value, base []byte) *sqlerr.Error {
	if object.Kind() != jsonb.Object {
		return sqlerr.New(sqlerr.InvalidParameterValue, "cannot make a row of a JSON %s", object.Kind())
	}
	for n, part := range r.parts {
		var fallback []byte
		if len(base) > 0 {
			fallback, base = changelog.SplitValue(base)
		}
		part.Reset()
		if value := object.Get(r.fields[n].Name); value == nil && fallback != nil {
			part.ReadValue(fallback)
		} else if err := r.readers[n].orNull(part, value); err != nil {
			return err
		}
	}
	out.AppendPacked(r.parts)
	return nil
}

// jsonReader adds to out the SQL value that a JSON value other than null spells.
type jsonReader func(out *changelog.Vector, v jsonb.Value) *sqlerr.Error

func (read jsonReader) orNull(out *changelog.Vector, v jsonb.Value) *sqlerr.Error {
	if v.Kind() == jsonb.Null {
		out.AppendNull()
		return nil
	}
	return read(out, v)
}

func newJSONReader(t changelog.Type, zone *time.Location) jsonReader {
	parse := pgtext.Parser(t, zone)
	var structured jsonReader
	switch t.Kind {
	case changelog.JSON, changelog.JSONB:
		return func(out *changelog.Vector, v jsonb.Value) *sqlerr.Error { return parse(out, v) }
	case changelog.Row:
		record := newRecordReader(t, zone)
		structured = func(out *changelog.Vector, v jsonb.Value) *sqlerr.Error { return record.read(out, v, nil) }
	case changelog.Array:
		structured = jsonArrayReader(t, zone)
	}
	return func(out *changelog.Vector, v jsonb.Value) *sqlerr.Error {
		if structured != nil && v.Kind() != jsonb.String {
			return structured(out, v)
		}
		return parse(out, v.Text())
	}
}

func jsonArrayReader(t changelog.Type, zone *time.Location) jsonReader {
	parts, read := changelog.NewParts(t), newJSONReader(t.Elem(), zone)
	var readArray func(out *changelog.Vector, v jsonb.Value, depth int) *sqlerr.Error
	// readRows reads an array whose elements are the rows of a further dimension.
	readRows := func(out *changelog.Vector, v jsonb.Value, depth int) (err *sqlerr.Error) {
		rows, stored := changelog.NewVector(t), []byte(nil)
		for row := range v.Elements() {
			if err = readArray(rows, row, depth+1); err != nil {
				return err
			}
			stored = changelog.AppendValue(stored, rows, rows.Len()-1)
		}
		if stored, err = changelog.AppendStacked(nil, stored); err != nil {
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON array").WithDetail("Its sub-arrays must have matching dimensions.")
		}
		out.AppendBytes(stored)
		return nil
	}
	readArray = func(out *changelog.Vector, v jsonb.Value, depth int) *sqlerr.Error {
		switch {
		case v.Kind() != jsonb.Array:
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "expected JSON array")
		case depth > changelog.MaxDimensions:
			return changelog.ErrDimensions
		}
		parts[0].Reset()
		for element := range v.Elements() {
			if parts[0].Len() == 0 && element.Kind() == jsonb.Array && t.IsFlatArray() {
				return readRows(out, v, depth)
			}
			if err := read.orNull(parts[0], element); err != nil {
				return err
			}
		}
		out.AppendPacked(parts)
		return nil
	}
	return func(out *changelog.Vector, v jsonb.Value) *sqlerr.Error { return readArray(out, v, 1) }
}
