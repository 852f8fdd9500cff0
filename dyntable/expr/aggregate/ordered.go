package aggregate

import (
	"bytes"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// ordering is the part of [Ordered] that says which rows a function wants.
type ordering struct {
	order     []changelog.SortKey
	keepsNull bool
}

func (o ordering) Order() []changelog.SortKey { return o.order }

func (o ordering) SkipsNull() bool { return !o.keepsNull }

// picker returns the first or the last of the values.
type picker struct {
	ordering
	last bool
}

func (p picker) Result(rows Rows, out *changelog.Vector) *sqlerr.Error {
	switch n := rows.Len(); {
	case n == 0:
		return null(out)
	case p.last:
		out.ReadValue(rows.At(n - 1))
	default:
		out.ReadValue(rows.At(0))
	}
	return nil
}

// runs finds the runs of equal values among sorted rows. Equal values need not have equal bytes.
type runs struct {
	ordering
	value            *changelog.Vector
	key, runKey, run []byte
}

func newRuns(u use) runs {
	return runs{ordering: u.withinGroup(), value: changelog.NewVector(u.args[0])}
}

// each visits the first value of each run, with the run's length.
func (r *runs) each(rows Rows, visit func(value []byte, length int64)) {
	var length int64
	rows.Each(func(row []byte, copies int64) bool {
		r.value.Reset()
		r.value.ReadValue(row)
		r.key = changelog.AppendSortKey(r.key[:0], r.value, 0, false, false)
		if length > 0 && !bytes.Equal(r.key, r.runKey) {
			visit(r.run, length)
			length = 0
		}
		if length == 0 {
			r.key, r.runKey, r.run = r.runKey, r.key, append(r.run[:0], row...)
		}
		length += copies
		return true
	})
	if length > 0 {
		visit(r.run, length)
	}
}

// moder is mode.
type moder struct {
	runs
	best []byte
}

func (m *moder) Result(rows Rows, out *changelog.Vector) *sqlerr.Error {
	var longest int64
	m.best = changelog.AppendNull(m.best[:0])
	m.each(rows, func(value []byte, length int64) {
		if length > longest {
			m.best, longest = append(m.best[:0], value...), length
		}
	})
	out.ReadValue(m.best)
	return nil
}

// tallier is collect.
type tallier struct{ runs }

func (t *tallier) Result(rows Rows, out *changelog.Vector) *sqlerr.Error {
	start := len(out.Data)
	t.each(rows, func(value []byte, length int64) {
		out.Data = changelog.AppendWord(append(out.Data, value...), length)
	})
	out.EndSpan(start)
	return nil
}
