package bind

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

const (
	// maxDuration keeps sums of times and durations from overflowing. It is about 10,000 years.
	maxDuration = 3_660_000 * datetime.Day
	// maxWindowsPerRow bounds the size of a hopping or cumulating window, in slides or steps.
	maxWindowsPerRow = 1_000_000
)

// duration computes a constant interval, in microseconds.
func (s *scope) duration(what string, e ast.Expr) int64 {
	v := s.constant(what, at(e), s.argument(clause{name: what}, e, changelog.Interval))
	if v.IsNull(0) {
		start(e).fail(sqlerr.NullValueNotAllowed, "argument of %s must not be null", what)
	}
	if v.Interval(0).Months != 0 && !v.Interval(0).IsInfinite() {
		start(e).refuse("an interval of months or years in "+what, "Their length varies. Give it in days or less, or group by date_trunc.")
	}
	micros, ok := v.Interval(0).Fixed()
	if !ok || micros > maxDuration || micros < -maxDuration {
		start(e).fail(sqlerr.IntervalFieldOverflow, "argument of %s is out of range", what)
	}
	return micros
}

// count computes a constant number of rows.
func (s *scope) count(what string, e ast.Expr) int64 {
	v := s.constant(what, at(e), s.argument(clause{name: what}, e, changelog.Int8))
	if v.IsNull(0) {
		start(e).fail(sqlerr.NullValueNotAllowed, "argument of %s must not be null", what)
	}
	return v.Words[0]
}

// positive returns what measure makes of e, if that is above zero.
func positive(measure func(string, ast.Expr) int64, what string, e ast.Expr) int64 {
	n := measure(what, e)
	if n <= 0 {
		start(e).fail(sqlerr.InvalidParameterValue, "argument of %s must be greater than zero", what)
	}
	return n
}

// window binds the sizes of a window over the time column, which is nil for a count window.
func (s *scope) window(t *ast.WindowTable, time *expr.Expr) *logical.Window {
	what, w, measure := strings.ToUpper(string(t.Kind)), &logical.Window{Kind: logical.WindowKind(t.Kind)}, s.duration
	if time == nil {
		w.Kind, measure = logical.Count, s.count
	}
	w.Size = positive(measure, what, t.Size)
	if t.Slide != nil {
		if w.Slide = positive(measure, what, t.Slide); w.Size/w.Slide > maxWindowsPerRow {
			start(t.Slide).fail(sqlerr.ProgramLimitExceeded, "%s would put a row into more than %d windows", what, maxWindowsPerRow)
		}
	} else if time == nil {
		w.Slide = w.Size
	}
	if t.Offset != nil {
		w.Offset = s.duration(what, t.Offset)
	}
	if w.Kind == logical.Cumulate && w.Size%w.Slide != 0 {
		start(t.Size).fail(sqlerr.InvalidParameterValue, "the size of CUMULATE must be a multiple of its step")
	}
	if time == nil {
		return w
	}
	if !time.Type.Kind.IsTimestamp() {
		at(t.Time).check(sqlerr.New(sqlerr.DatatypeMismatch, "the time of %s must be a timestamp, not type %s", what, time.Type.Base()).
			WithHint("Declare a computed column that converts it, with a watermark."))
	}
	return w
}

// defineBounds gives a window the columns that it adds.
func (b *binder) defineBounds(w *logical.Window, time *expr.Expr) {
	if time == nil {
		w.Columns = []logical.Column{b.ids.Column("window_id", changelog.Int8.Type())}
		return
	}
	const millis = 3
	t := time.Type.Base()
	whole := w.Size%datetime.Millisecond == 0 && w.Slide%datetime.Millisecond == 0 && w.Offset%datetime.Millisecond == 0
	if whole && time.Type.Modified && time.Type.Precision <= millis {
		t.Modified, t.Precision = true, millis
	}
	for _, name := range [...]string{"window_start", "window_end", "window_time"} {
		w.Columns = append(w.Columns, b.ids.Column(name, t))
	}
}

func (b *binder) windowNode(w *logical.Window, input *logical.Node, items ...*item) *logical.Node {
	if b.windowInputs == nil {
		b.windowInputs = map[*logical.Window][]*item{}
	}
	b.windowInputs[w] = items
	return &logical.Node{Inputs: []*logical.Node{input}, Window: w}
}

// windowTable binds a window table function. The columns that it adds hide those of the same names in its input.
func (s *scope) windowTable(t *ast.WindowTable) *item {
	inner, input := s.within(t.Input)
	var computed computer
	var time *expr.Expr
	if t.Time.Name != "" {
		time = inner.columnRef(&ast.ColumnRef{Pos: t.Time.Pos, Parts: []ast.Ident{t.Time}})
	}
	w := inner.window(t, time)
	if s.defineBounds(w, time); time != nil {
		w.Time = computed.column(inner, time)
	}
	if len(t.PartitionBy) > 0 && w.Kind != logical.Session && w.Kind != logical.Count {
		at(t.PartitionBy[0]).refuse("PARTITION BY in "+strings.ToUpper(string(t.Kind)), "Its windows are the same for every key. Put the key into GROUP BY.")
	}
	w.PartitionBy = inner.partitionBy(t.PartitionBy, &computed)
	kept := slices.DeleteFunc(slices.Clone(input.columns), func(c column) bool { return namesColumn(w.Columns, c.Name) })
	it := &item{name: input.name, node: s.windowNode(w, computed.above(inner, input.node), input), columns: append(kept, columnsOf(w.Columns)...)}
	return it.rename(t.Alias)
}

func (s *scope) partitionBy(list []ast.Expr, computed *computer) (ids []logical.ID) {
	for _, e := range list {
		bound := s.in(clause{name: "PARTITION BY"}, e)
		needOperator("equality", bound.Type, at(e))
		if id := computed.column(s, bound); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// groupWindow is TUMBLE(…), HOP(…) or SESSION(…) in GROUP BY.
type groupWindow struct {
	*logical.Window
	time  *expr.Expr
	place place
}

func isGroupWindow(kind string) bool {
	return slices.Contains([]ast.WindowKind{ast.Tumble, ast.Hop, ast.Session}, ast.WindowKind(kind))
}

// groupWindowOf binds the arguments of a group window, or of a function that returns one of its bounds.
func (s *scope) groupWindowOf(kind string, c *ast.Call) *groupWindow {
	t, sizes := &ast.WindowTable{Kind: ast.WindowKind(kind), Time: ast.Ident{Pos: c.Pos}}, 1
	if t.Kind == ast.Hop {
		sizes = 2
	}
	if len(c.Args) != sizes+1 && (len(c.Args) != sizes+2 || t.Kind == ast.Session) {
		at(c).check(sqlerr.New(sqlerr.UndefinedFunction, "function %s does not take %d arguments", c.Name, len(c.Args)).
			WithHint("Write TUMBLE(time, size), HOP(time, slide, size) or SESSION(time, gap)."))
	}
	if t.Size = c.Args[sizes]; t.Kind == ast.Hop {
		t.Slide = c.Args[1]
	}
	if len(c.Args) > sizes+1 {
		t.Offset = c.Args[sizes+1]
	}
	time := s.in(clause{name: groupClause.name}, c.Args[0])
	return &groupWindow{Window: s.window(t, time), time: time, place: at(c)}
}

// takeGroupWindow binds the window in a GROUP BY, if there is one, and returns the other entries.
func (s *scope) takeGroupWindow(entries []ast.Expr) (others []ast.Expr) {
	for _, entry := range entries {
		c, ok := entry.(*ast.Call)
		if !ok || c.Name.Schema != "" || !isGroupWindow(c.Name.Name) {
			others = append(others, entry)
			continue
		}
		if s.groupWindow != nil {
			at(c).refuse("a GROUP BY with two windows", "Group by one in a subquery, and by the other outside it.")
		}
		w := s.groupWindowOf(c.Name.Name, c)
		s.defineBounds(w.Window, w.time)
		w.Time, s.groupWindow = s.inputs.column(s, w.time), w
	}
	return others
}

// windowBound binds TUMBLE_START and its kin, and returns nil for any other call.
func (s *scope) windowBound(c *ast.Call) *expr.Expr {
	kind, part, _ := strings.Cut(c.Name.Name, "_")
	bound := slices.Index([]string{"start", "end", "rowtime", "proctime"}, part)
	if !isGroupWindow(kind) || bound < 0 && part != "" {
		return nil
	}
	name, p := strings.ToUpper(c.Name.Name), at(c)
	if part == "" {
		p.check(sqlerr.New(sqlerr.GroupingError, "%s is only allowed in FROM or as an entry of GROUP BY", name).
			WithHint("Use %s_START or %[1]s_END for the window's bounds.", name))
	}
	if s.clause.allows&aggregates == 0 {
		p.fail(sqlerr.GroupingError, "%s is not allowed in %s", name, s.clause.name)
	}
	mark := len(s.uses)
	w, grouped := s.groupWindowOf(kind, c), s.groupWindow
	if grouped == nil || w.Kind != grouped.Kind || w.Size != grouped.Size || w.Slide != grouped.Slide || w.Offset != grouped.Offset ||
		!expr.Equal(w.time, grouped.time) {
		p.fail(sqlerr.GroupingError, "%s needs a %s with the same arguments in GROUP BY", name, strings.ToUpper(kind))
	}
	if s.uses = s.uses[:mark]; part == "proctime" {
		return p.call(part)
	}
	return s.standIn(aggregates, grouped.Columns[bound], p)
}

// windowBelow returns input with the group window, by whose columns it makes a group too.
func (s *scope) windowBelow(a *logical.Aggregate, input *logical.Node) *logical.Node {
	w := s.groupWindow
	if w.Kind == logical.Session {
		if len(a.Sets) > 1 {
			w.place.refuse("SESSION with grouping sets", "Read from SESSION(TABLE t PARTITION BY …), and group by window_start and window_end.")
		}
		w.PartitionBy = slices.Clone(a.Keys)
	}
	bounds := logical.IDsOf(w.Columns)
	a.Keys = append(a.Keys, bounds...)
	for i := range a.Sets {
		a.Sets[i] = append(a.Sets[i], bounds...)
	}
	return s.windowNode(w.Window, input, s.items...)
}
