package bind

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner/logical"
)

// setLevel is set-returning calls that run side by side.
type setLevel struct {
	calls []*expr.Expr
	// results has the columns of each call.
	results [][]logical.Column
}

// resultColumns returns new columns for what a function in FROM, or a set-returning one, yields.
func (b *binder) resultColumns(e *expr.Expr, name changelog.Column) []logical.Column {
	if e.Type.Kind != changelog.Row {
		return []logical.Column{b.newColumn(typed(name, e.Type))}
	}
	columns := make([]logical.Column, len(e.Type.Fields))
	for i, field := range e.Type.Fields {
		columns[i] = b.newColumn(field)
	}
	return columns
}

// setCall returns what stands for a set-returning call in a select list. Its arguments made the uses since mark.
func (s *scope) setCall(call *expr.Expr, mark int, p place) *expr.Expr {
	if s.clause.allows&setFunctions == 0 {
		p.check(notAllowed(setFunctions, s.clause))
	}
	depth := 0
	for _, u := range s.uses[mark:] {
		for i, level := range s.setLevels {
			defines := func(columns []logical.Column) bool { return slices.Contains(logical.IDsOf(columns), u.expr.Index) }
			if u.kind == setFunctions && slices.ContainsFunc(level.results, defines) {
				depth = max(depth, i+1)
			}
		}
	}
	if depth == len(s.setLevels) {
		s.setLevels = append(s.setLevels, &setLevel{})
	}
	level := s.setLevels[depth]
	i := slices.IndexFunc(level.calls, func(known *expr.Expr) bool { return expr.Equal(known, call) })
	if i < 0 {
		i, level.calls = len(level.calls), append(level.calls, call)
		level.results = append(level.results, s.resultColumns(call, changelog.Column{Name: call.Name}))
	}
	values := make([]*expr.Expr, len(level.results[i]))
	for j, c := range level.results[i] {
		values[j] = s.standIn(setFunctions, c, p)
	}
	if call.Type.Kind == changelog.Row {
		return rowOf(call.Type.Fields, values)
	}
	return values[0]
}

// forbidSets gives up if a set-returning call was bound since mark.
func (s *scope) forbidSets(what string, mark int) {
	if s.selection == nil || len(s.setLevels) == 0 {
		return
	}
	if p, found := s.firstUse(s.uses[mark:], setFunctions); found {
		p.check(notAllowed(setFunctions, clause{name: what}))
	}
}

// takeKeySets moves the calls that GROUP BY reads from setLevels to keySets, and returns their columns.
func (s *scope) takeKeySets() (columns []logical.Column) {
	var read logical.Set
	for _, key := range s.keys {
		logical.EachColumn(key.expr, read.Add)
	}
	for _, level := range slices.Backward(s.setLevels) {
		var taken, left setLevel
		for i, call := range level.calls {
			to := &left
			if read.Meets(logical.SetOf(logical.IDsOf(level.results[i])...)) {
				to, columns = &taken, append(columns, level.results[i]...)
				logical.EachColumn(call, read.Add)
			}
			to.calls, to.results = append(to.calls, call), append(to.results, level.results[i])
		}
		*level, s.keySets = left, slices.Insert(s.keySets, 0, &taken)
	}
	return columns
}

// computeSets returns input joined to the rows of set-returning calls.
func (s *scope) computeSets(input *logical.Node, levels []*setLevel) *logical.Node {
	for _, level := range levels {
		if len(level.calls) > 0 {
			input = s.tableFunction(input, &logical.TableFunction{Calls: level.calls, Columns: slices.Concat(level.results...)})
		}
	}
	return input
}

// tableFunction returns the node for f, whose arguments are computed first if they hold subqueries.
func (s *scope) tableFunction(input *logical.Node, f *logical.TableFunction) *logical.Node {
	var arguments computer
	for i, call := range f.Calls {
		args := slices.Clone(call.Args)
		for j, arg := range args {
			if s.holdsSubquery(arg) {
				args[j] = arguments.define(s, changelog.Column{}, arg).Expr()
			}
		}
		f.Calls[i] = call.WithArgs(args...)
	}
	return &logical.Node{Inputs: []*logical.Node{arguments.above(s, input)}, TableFunction: f}
}

// functionTable binds functions in FROM.
func (s *scope) functionTable(t *ast.FunctionTable) *item {
	s.clause = clause{"functions in FROM", subqueries}
	f := &logical.TableFunction{Ordinality: t.Ordinality}
	it := &item{}
	for _, function := range t.Functions {
		definitions := function.Columns
		for i, columnType := range t.Alias.Types {
			definitions = append(definitions, ast.Field{Name: t.Alias.Columns[i], Type: columnType})
		}
		calls := s.tableCalls(function.Call, definitions)
		name, _ := s.resultName(function.Call)
		if it.name == "" {
			it.name = name.Name
		}
		switch {
		case strings.HasPrefix(name.Name, "json") && strings.Contains(name.Name, "_array_elements"):
			name.Name = "value"
		case t.Alias.Name.Name != "" && len(t.Functions) == 1 && len(calls) == 1:
			name = Name(t.Alias.Name)
		}
		for _, call := range calls {
			f.Calls, f.Columns = append(f.Calls, call), append(f.Columns, s.resultColumns(call, name)...)
		}
	}
	first := f.Calls[0]
	it.scalar = len(f.Calls) == 1 && first.Type.Kind != changelog.Row && !t.Ordinality
	if t.Ordinality {
		f.Columns = append(f.Columns, s.ids.Column("ordinality", changelog.Int8.Type()))
	}
	it.columns = columnsOf(f.Columns)
	if len(f.Calls) == 1 && !isSet(first) {
		it.node = s.oneRow(first, f)
		return it.rename(t.Alias)
	}
	for i, call := range f.Calls {
		if !isSet(call) {
			f.Calls[i] = at(t).call("unnest", at(t).must(expr.Array(call)))
		}
	}
	it.node = s.tableFunction(logical.Unit(), f)
	return it.rename(t.Alias)
}

// oneRow returns the row of a function in FROM that does not return a set.
func (s *scope) oneRow(value *expr.Expr, f *logical.TableFunction) *logical.Node {
	var whole, parts computer
	value = whole.define(s, changelog.Column{}, value).Expr()
	for i, c := range f.Columns {
		part := value
		if f.Ordinality && i == len(f.Columns)-1 {
			part = expr.Int(changelog.Int8, 1)
		} else if value.Type.Kind == changelog.Row {
			part = expr.Field(value, i)
		}
		parts.bindings = append(parts.bindings, logical.Binding{Column: c, Expr: part})
	}
	return parts.above(s, whole.above(s, logical.Unit()))
}

// tableCalls binds one function in FROM, with its column definition list. An unnest of several arrays is several calls.
func (s *scope) tableCalls(e ast.Expr, definitions []ast.Field) (calls []*expr.Expr) {
	c, ok := e.(*ast.Call)
	if !ok {
		return []*expr.Expr{settled(s.expr(e))}
	}
	name, p := c.Name.Name, at(c)
	family, form, untypedRecord := strings.Cut(name, "_to_record")
	untypedRecord = untypedRecord && strings.HasPrefix(family, "json") && isBuiltin(c.Name)
	switch {
	case untypedRecord && definitions == nil:
		p.fail(sqlerr.SyntaxError, `a column definition list is required for functions returning "record"`)
	case untypedRecord:
		args := append([]*expr.Expr{expr.Null(rowType(definitions))}, s.exprs(c.Args)...)
		return []*expr.Expr{s.infer(p.call(family+"_populate_record"+form, args...))}
	case definitions != nil:
		p.fail(sqlerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
	case c.Over != nil || aggregate.Exists(name):
		return []*expr.Expr{settled(s.expr(e))}
	case name == "unnest" && len(c.Args) > 1:
		for _, array := range s.exprs(c.Args) {
			calls = append(calls, p.call(name, array))
		}
		return calls
	}
	return []*expr.Expr{settled(s.plainCall(c))}
}
