package function

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/jsonpath"
	"streamsql/internal/sqlerr"
)

// argPaths is where the paths begin among the arguments of json_table_items. Each is followed by the
// number, from 1, of the path that it is nested in. Before them are the document, the variables and whether errors count.
const argPaths = 3

func init() {
	register(jsonFamily, func(f *family) {
		f.add("json_table_items", "For each row of a `JSON_TABLE`, the item that each path is at, and its number. Plans compute the columns from them.",
			generated(types{tJSONB.Type, tJSONB.Type, tBool.Type, expr.AnyType}, changelog.RowOf(), newTableWalk).variadic().
				accepting(arePaths).returning(func(args []*expr.Expr) changelog.Type {
				pair := []changelog.Column{{Name: "item", Type: tJSONB.Type}, {Name: "ordinal", Type: tInt4.Type}}
				return changelog.RowOf(slices.Repeat(pair, (len(args)-argPaths)/2)...)
			}))
	})
}

func arePaths(args types) bool {
	for n, t := range args[argPaths:] {
		if t.Kind != [...]changelog.Kind{changelog.Text, changelog.Int4}[n%2] {
			return false
		}
	}
	return len(args)%2 == argPaths%2
}

// tablePath is one path of a JSON_TABLE.
type tablePath struct {
	pathQuery
	// nested has the numbers, from 0, of the paths that start at its items.
	nested []int
}

// tableItem is an item that a path found within the item at the place parent, which is -1 for the document.
type tableItem struct {
	path, ordinal, parent int
	value                 jsonb.Value
}

// tableWalk finds the rows of a document. Each is an item in which no nested path finds anything, with the items around it.
type tableWalk struct {
	paths []tablePath
	items []tableItem
	// rows has places in items.
	rows []int
	next int

	variables []byte
	fails     bool
}

func newTableWalk(s *expr.Site) expr.Generator {
	w := &tableWalk{paths: make([]tablePath, (len(s.Args)-argPaths)/2)}
	return expr.Generator{Open: w.open, Next: w.appendRow}
}

func (w *tableWalk) open(args []*changelog.Vector, row int) *sqlerr.Error {
	w.items, w.rows, w.next, w.variables, w.fails = w.items[:0], w.rows[:0], 0, args[1].Bytes(row), args[2].IsTrue(row)
	for n := range w.paths {
		if err := w.paths[n].compile(args[argPaths+2*n].Text(row)); err != nil {
			return err
		}
		w.paths[n].nested = w.paths[n].nested[:0]
		if parent := args[argPaths+2*n+1].Words[row] - 1; parent >= 0 && parent < int64(n) {
			w.paths[parent].nested = append(w.paths[parent].nested, n)
		}
	}
	return w.walk(0, jsonb.Of(args[0].Bytes(row)), -1)
}

func (w *tableWalk) walk(number int, within jsonb.Value, parent int) (err *sqlerr.Error) {
	const itemBytes = 56
	p := &w.paths[number]
	if p.items, err = p.path.Query(p.items[:0], within, w.variables); err != nil {
		if !w.fails && jsonpath.Suppressible(err) {
			return nil
		}
		return err
	}
	for n, value := range p.items {
		place, rowsBefore := len(w.items), len(w.rows)
		if w.items = append(w.items, tableItem{number, n + 1, parent, value}); place > changelog.MaxValueBytes/itemBytes {
			return changelog.ErrTooLarge
		}
		for _, nested := range p.nested {
			if err := w.walk(nested, value, place); err != nil {
				return err
			}
		}
		if len(w.rows) == rowsBefore {
			w.rows = append(w.rows, place)
		}
	}
	return nil
}

func (w *tableWalk) appendRow(out []*changelog.Vector) bool {
	if w.next == len(w.rows) {
		return false
	}
	place := w.rows[w.next]
	for number := len(w.paths) - 1; number >= 0; number-- {
		if place < 0 || w.items[place].path != number {
			out[2*number].AppendNull()
			out[2*number+1].AppendNull()
			continue
		}
		item := &w.items[place]
		out[2*number].AppendBytes(item.value)
		out[2*number+1].AppendInt(int64(item.ordinal))
		place = item.parent
	}
	w.next++
	return true
}
