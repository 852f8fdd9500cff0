package pgcatalog

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

func init() {
	expr.Register(func() (overloads []*expr.Function) {
		for _, f := range slices.Concat(referenceFunctions(), describingFunctions(), sessionFunctions(), privilegeFunctions(), setFunctions(),
			sequenceFunctions(), advisoryFunctions(), []function{checkViolation}) {
			for name := range strings.SplitSeq(f.names, ", ") {
				overloads = append(overloads, f.declare(name))
			}
		}
		return overloads
	})
}

// IsSession implements [expr.Session].
func (*Session) IsSession() {}

// function declares one overload of a catalog function. These run over the few
// rows of the catalogs, so they pass their results as text, as tables do.
type function struct {
	// names are separated by ", ", and the types in params by spaces. An OID is taken
	// as an int8, so that any integer will do. A result with spaces is a row, as in table.columns.
	names, params, result string
	// defaults are literals for the last parameters.
	defaults             []string
	takesNulls, volatile bool
	// pure functions are given no Session, and can be used in a continuous query.
	pure bool

	// compute returns the result, or expr.ErrNull.
	compute func(s *Session, a arguments) (string, error)
	// kernel replaces compute in a function that must be fast.
	kernel func(*Session, *expr.Frame)
	// generator replaces compute in a function that returns a set.
	generator func(*expr.Site) expr.Generator
	// resultFor refines the result of a function of any array.
	resultFor func(args []*expr.Expr) changelog.Type
}

// arguments are those of one call.
type arguments struct {
	vectors []*changelog.Vector
	row     int
}

func (a arguments) count() int           { return len(a.vectors) }
func (a arguments) isNull(i int) bool    { return a.vectors[i].IsNull(a.row) }
func (a arguments) isText(i int) bool    { return a.vectors[i].Type.Kind.IsText() }
func (a arguments) int(i int) int64      { return a.vectors[i].Words[a.row] }
func (a arguments) oid(i int) catalog.ID { return catalog.ID(a.int(i)) }
func (a arguments) bool(i int) bool      { return a.vectors[i].IsTrue(a.row) }
func (a arguments) text(i int) string    { return string(a.vectors[i].Bytes(a.row)) }

// elements unpacks an array.
func (a arguments) elements(i int) *changelog.Vector {
	v := changelog.NewVector(a.vectors[i].Type.Elem())
	v.ReadAll(a.vectors[i].Bytes(a.row))
	return v
}

// orNull makes NULL of the empty text.
func orNull(text string) (string, error) {
	if text == "" {
		return "", expr.ErrNull
	}
	return text, nil
}

func (f function) declare(name string) *expr.Function {
	declared := &expr.Function{
		Name: name, Family: "Catalogs", Defaults: f.defaults, TakesNulls: f.takesNulls, Generator: f.generator, ResultFor: f.resultFor,
	}
	for param := range strings.FieldsSeq(f.params) {
		declared.Params = append(declared.Params, namedType(param))
	}
	if strings.Contains(f.result, " ") {
		columns, _ := parseColumns(f.result)
		declared.Result = changelog.RowOf(columns...)
	} else {
		declared.Result = namedType(f.result)
	}
	if !f.pure {
		declared.Volatility, declared.ReadsSession = choose(f.volatile, expr.Volatile, expr.Stable), true
	}
	if f.generator == nil {
		declared.Kernel = func(site *expr.Site) expr.Kernel {
			if s, _ := site.Env.Session.(*Session); s != nil && f.kernel != nil {
				return func(frame *expr.Frame) { f.kernel(s, frame) }
			}
			one := f.prepare(name, site)
			return func(frame *expr.Frame) { frame.AppendEach(one) }
		}
	}
	return declared
}

func (f function) prepare(name string, site *expr.Site) expr.RowFunc {
	s, _ := site.Env.Session.(*Session)
	if s == nil && !f.pure {
		err := sqlerr.Unsupported("%s in this place", name).WithHint("It reads the session or the catalog, which only a query can.")
		return func(*changelog.Vector, []*changelog.Vector, int) *sqlerr.Error { return err }
	}
	parse := pgtext.Parser(site.Result, site.Env.Location())
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		text, err := f.compute(s, arguments{args, i})
		if err != nil {
			return sqlerr.From(err)
		}
		return parse(out, []byte(text))
	}
}
