package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/planner/logical"
)

// stream is the rows of a plan node, seen as some logical columns. Those may be
// expressions that no node computes yet, which is how projections merge. A stream is a
// value: its slices are copied before they are changed.
type stream struct {
	node    int
	columns []column
	// keys are sets of classes on which no two rows agree, the most natural first.
	keys [][]class
	// updatedBy names the operator that makes the stream retract rows. It is empty for an append-only one.
	updatedBy string
}

// class is shared by columns that determine one another, such as the two sides of an
// equality or the bounds of a window. Any of them can stand for the class in a key.
type class int

type column struct {
	logical.Column
	// value is over the positions of the node's columns.
	value *expr.Expr
	class class
	timing
}

// timing is what a column has to do with time.
type timing struct {
	// clock follows the column if it is a time, and closes the window if it is a window's end.
	clock plan.Clock
	role  role
}

type role uint8

const (
	ordinary role = iota
	// timeColumn is behind the clock only in a late row.
	timeColumn
	// openEnd is the end of a window that may have closed before the row came.
	openEnd
	// punctualEnd is the end of a window whose rows all come before it closes for good.
	punctualEnd
)

func (t timing) isEnd() bool { return t.role == openEnd || t.role == punctualEnd }

func (s stream) appendOnly() bool { return s.updatedBy == "" }

// column returns a column that rewriting has promised to be there.
func (s stream) column(id logical.ID) column {
	return s.columns[slices.IndexFunc(s.columns, func(c column) bool { return c.ID == id })]
}

func (s stream) has(id logical.ID) bool {
	return slices.ContainsFunc(s.columns, func(c column) bool { return c.ID == id })
}

// position returns the place of a column that the node has computed.
func (s stream) position(id logical.ID) int { return s.column(id).value.Index }

func (s stream) positions(ids []logical.ID) []int {
	var positions []int
	for _, id := range ids {
		positions = append(positions, s.position(id))
	}
	return positions
}

// placing is a visitor that turns IDs into positions.
func (s stream) placing() logical.Visitor {
	return logical.Visitor{Use: func(id *logical.ID) { *id = s.position(*id) }}
}

func (s stream) order(keys []changelog.SortKey) []changelog.SortKey {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Column = s.position(key.Column)
	}
	return keys
}

// place returns e over the node's positions.
func (s stream) place(e *expr.Expr) *expr.Expr {
	return logical.Substitute(e, func(c *expr.Expr) *expr.Expr { return s.column(c.Index).value })
}

func (s stream) pick(ids []logical.ID) []column {
	columns := make([]column, len(ids))
	for i, id := range ids {
		columns[i] = s.column(id)
	}
	return columns
}

// only drops the columns that are not needed, among them all of the builder's own.
func (s stream) only(needed logical.Set) stream {
	unneeded := func(c column) bool { return c.ID < 0 || !needed.Has(c.ID) }
	if slices.ContainsFunc(s.columns, unneeded) {
		s.columns = slices.DeleteFunc(slices.Clone(s.columns), unneeded)
	}
	return s
}

func (s stream) with(columns ...column) stream {
	s.columns = slices.Concat(s.columns, columns)
	return s
}

// each returns s with a change made to every column.
func (s stream) each(change func(*column)) stream {
	s.columns = slices.Clone(s.columns)
	for i := range s.columns {
		change(&s.columns[i])
	}
	return s
}

// untimed is for the output of an operator that may emit a row at any later time.
func (s stream) untimed() stream { return s.each(func(c *column) { c.timing = timing{} }) }

// windowed is for the output of an operator that emits each window as it closes. Of
// the times, only that window's window_time stays one.
func (s stream) windowed(ends ...class) stream {
	return s.each(func(c *column) {
		switch {
		case !slices.Contains(ends, c.class):
			c.timing = timing{}
		case c.isEnd():
			c.role = punctualEnd
		}
	})
}

// updating returns s as retracted by the named operator, unless an earlier one does that already.
func (s stream) updating(by string) stream {
	if s.appendOnly() {
		s.updatedBy = by
	}
	return s
}

// windowEnd returns the first of some columns that is the end of a window.
func (s stream) windowEnd(ids []logical.ID) (column, bool) {
	for _, id := range ids {
		if c := s.column(id); c.isEnd() {
			return c, true
		}
	}
	return column{}, false
}

func classesOf(columns []column) []class {
	classes := make([]class, 0, len(columns))
	for _, c := range columns {
		if !slices.Contains(classes, c.class) {
			classes = append(classes, c.class)
		}
	}
	return classes
}

// keyWithin returns the first key that the columns cover, as indexes into them.
func (s stream) keyWithin(columns []column) (indexes []int, ok bool) {
	for _, key := range s.keys {
		indexes = indexes[:0]
		for _, member := range key {
			if i := slices.IndexFunc(columns, func(c column) bool { return c.class == member }); i >= 0 {
				indexes = append(indexes, i)
			}
		}
		if len(indexes) == len(key) {
			slices.Sort(indexes)
			return slices.Compact(indexes), true
		}
	}
	return nil, false
}

func (s stream) uniqueOn(columns []column) bool {
	_, ok := s.keyWithin(columns)
	return ok
}

// maxKeys bounds the keys that a stream tracks, since a join multiplies their number.
const maxKeys = 8

func (s stream) withKeys(keys ...[]class) stream {
	s.keys = slices.Concat(s.keys, keys)
	s.keys = s.keys[:min(len(s.keys), maxKeys)]
	return s
}

// extendKeys is for an operator that repeats a row, with other values of the given classes.
func (s stream) extendKeys(classes ...class) stream {
	keys := make([][]class, len(s.keys))
	for i, key := range s.keys {
		keys[i] = slices.Concat(key, classes)
	}
	s.keys = keys
	return s
}

// reclassed returns s with its classes mapped to others.
func (s stream) reclassed(to func(class) class) stream {
	s = s.extendKeys().each(func(c *column) { c.class = to(c.class) })
	for _, key := range s.keys {
		for i, member := range key {
			key[i] = to(member)
		}
	}
	return s
}

func (b *Builder) newClass() class {
	b.classes++
	return b.classes
}

// newColumn returns a column that no other determines. It has no value yet.
func (b *Builder) newColumn(c logical.Column) column { return column{Column: c, class: b.newClass()} }

func (b *Builder) newColumns(list []logical.Column) []column {
	columns := make([]column, len(list))
	for i, c := range list {
		columns[i] = b.newColumn(c)
	}
	return columns
}

// own returns a column for the builder's own use.
func (b *Builder) own(name string, t changelog.Type) logical.Column {
	b.lastID--
	return logical.Column{ID: b.lastID, Column: changelog.Column{Name: name, Type: t}}
}

// emit adds a node whose columns are exactly those of s, and returns s as its rows.
func (b *Builder) emit(n *plan.Node, s stream, inputs ...stream) stream {
	added := s.columns
	s.columns = nil
	return b.finish(n, s, added, inputs...)
}

// extend adds a node that has the columns of its input's node, and then some more. S is
// that input, with the keys and timing that the new node gives it.
func (b *Builder) extend(n *plan.Node, s stream, added ...column) stream {
	n.Columns = slices.Clone(b.plan.Nodes[s.node].Columns)
	return b.finish(n, s, added, s)
}

func (b *Builder) finish(n *plan.Node, s stream, added []column, inputs ...stream) stream {
	s, n.Columns = s.with(added...), slices.Grow(n.Columns, len(added))
	for i := len(s.columns) - len(added); i < len(s.columns); i++ {
		c := &s.columns[i]
		c.value = expr.Column(len(n.Columns), c.Type)
		n.Columns = append(n.Columns, c.Column.Column)
	}
	for _, input := range inputs {
		n.Inputs = append(n.Inputs, input.node)
	}
	computed := s.columns
	if slices.ContainsFunc(computed, column.deferred) {
		computed = slices.DeleteFunc(slices.Clone(computed), column.deferred)
	}
	n.AppendOnly = s.appendOnly()
	if n.Key, n.Keyed = s.keyWithin(computed); n.Keyed {
		for i, index := range n.Key {
			n.Key[i] = computed[index].value.Index
		}
	}
	s.node = b.add(n)
	return s
}

// deferred reports whether no node has computed the column yet.
func (c column) deferred() bool { return c.value.Op != expr.OpColumn }
