package aggregate

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// collector makes one value of all of the rows, by appending a piece for each.
type collector struct {
	ordering
	// piece appends what a row adds, which may depend on whether it is the first.
	piece func(dst, row []byte, first bool) ([]byte, *sqlerr.Error)
	// finish, if it is set, appends the value that the joined pieces make.
	finish func(dst, pieces []byte) ([]byte, *sqlerr.Error)
	pieces []byte
}

func (c *collector) Result(rows Rows, out *changelog.Vector) (err *sqlerr.Error) {
	first := true
	c.pieces = c.pieces[:0]
	rows.Each(func(row []byte, copies int64) bool {
		for ; copies > 0 && err == nil; copies-- {
			if c.pieces, err = c.piece(c.pieces, row, first); len(c.pieces) > changelog.MaxValueBytes {
				err = changelog.ErrTooLarge
			}
			first = false
		}
		return err == nil
	})
	if first || err != nil {
		return fail(out, err)
	}
	if c.finish == nil {
		out.AppendBytes(c.pieces)
		return nil
	}
	if err := out.AppendGrown(c.finish(out.Data, c.pieces)); err != nil {
		return fail(out, err)
	}
	return nil
}

// stringPiece appends a value, after its delimiter. With no such argument that is a comma.
func stringPiece(dst, row []byte, first bool) ([]byte, *sqlerr.Error) {
	value, rest := changelog.ReadSpan(row)
	switch {
	case first:
	case len(rest) == 0:
		dst = append(dst, ',')
	case !changelog.StartsWithNull(rest):
		delimiter, _ := changelog.ReadSpan(rest)
		dst = append(dst, delimiter...)
	}
	return append(dst, value...), nil
}

// elementPiece relies on an array being the stored forms of its elements.
func elementPiece(dst, row []byte, _ bool) ([]byte, *sqlerr.Error) { return append(dst, row...), nil }

// subarrayPiece is elementPiece for an array that becomes a row of the result.
func subarrayPiece(dst, row []byte, _ bool) ([]byte, *sqlerr.Error) {
	if changelog.StartsWithNull(row) {
		return dst, sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
	}
	if array, _ := changelog.ReadSpan(row); len(array) == 0 {
		return dst, sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate empty arrays")
	}
	return append(dst, row...), nil
}
