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

// moder is mode.
type moder struct {
	ordering
	value *changelog.Vector
	// A run is a sequence of equal values, which need not have equal bytes.
	key, runKey, run, best []byte
}

func (m *moder) Result(rows Rows, out *changelog.Vector) *sqlerr.Error {
	var length, longest int64
	m.runKey, m.best = m.runKey[:0], changelog.AppendNull(m.best[:0])
	rows.Each(func(row []byte, copies int64) bool {
		m.value.Reset()
		m.value.ReadValue(row)
		m.key = changelog.AppendSortKey(m.key[:0], m.value, 0, false, false)
		if !bytes.Equal(m.key, m.runKey) {
			m.key, m.runKey, m.run, length = m.runKey, m.key, append(m.run[:0], row...), 0
		}
		if length += copies; length > longest {
			m.best, longest = append(m.best[:0], m.run...), length
		}
		return true
	})
	out.ReadValue(m.best)
	return nil
}
