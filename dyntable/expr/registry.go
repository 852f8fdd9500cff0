package expr

import (
	"maps"
	"slices"
	"sync"

	"streamsql/changelog"
)

// The kinds of parameters that stand for many types. No value has them.
const (
	anyKind changelog.Kind = 200 + iota
	elementKind
	keyKind
)

// Polymorphic types for declarations. All uses of AnyElement in one call come to
// the common type of their arguments, like PostgreSQL's anycompatible; so do those of AnyKey.
var (
	// AnyType takes each argument as it is. An untyped literal becomes text.
	AnyType    = changelog.Type{Kind: anyKind}
	AnyElement = changelog.Type{Kind: elementKind}
	AnyKey     = changelog.Type{Kind: keyKind}
	AnyArray   = changelog.ArrayOf(AnyElement)
	AnyMap     = changelog.MapOf(AnyKey, AnyElement)
)

// Function is one overload of a function or operator. Exactly one of Kernel,
// Generator and Inline is set.
type Function struct {
	Name string
	// Doc is one sentence for the reference.
	Doc    string
	Family string
	Params []changelog.Type
	Result changelog.Type
	// ResultFor, if set, refines Result for the arguments of one call.
	ResultFor func(args []*Expr) changelog.Type
	// Accepts, if set, narrows the argument types that Params allow.
	Accepts func(args []changelog.Type) bool
	// Variadic lets the last parameter be given one or more times.
	Variadic bool
	// Names lets arguments be passed by name.
	Names []string
	// Defaults are literals for the last parameters.
	Defaults []string

	Volatility Volatility
	// ReadsSession says that it needs Env.Setting or Env.Session, which a continuous query lacks.
	ReadsSession bool
	// TakesNulls says that a NULL argument need not give NULL. Any value may lie under that NULL.
	TakesNulls bool
	// Total says that no row can fail, and TotalFor that none can with the given arguments.
	Total    bool
	TotalFor func(args []*Expr) bool
	// Cheap says that computing a row costs no more than setting it aside would.
	Cheap bool

	// Kernel prepares one call of a scalar function.
	Kernel func(*Site) Kernel
	// Generator prepares one call of a set-returning function.
	Generator func(*Site) Generator
	// Inline gives the expression that a call stands for.
	Inline func(args []*Expr) (*Expr, error)
}

var families []func() []*Function

// Register adds a family of functions. It is for init functions; declare runs
// when a function is first looked up, so that start-up does not pay for it.
func Register(declare func() []*Function) { families = append(families, declare) }

var registry = sync.OnceValue(func() map[string][]*Function {
	byName := make(map[string][]*Function)
	for _, declare := range families {
		for _, f := range declare() {
			byName[f.Name] = append(byName[f.Name], f)
		}
	}
	return byName
})

// Functions returns every overload, ordered by name.
func Functions() []*Function {
	var all []*Function
	for _, name := range slices.Sorted(maps.Keys(registry())) {
		all = append(all, registry()[name]...)
	}
	return all
}

// Exists reports whether a function or operator has the name.
func Exists(name string) bool { return len(registry()[name]) > 0 }

// IsSet reports whether the named function returns a set.
func IsSet(name string) bool {
	return slices.ContainsFunc(registry()[name], func(f *Function) bool { return f.Generator != nil })
}

// TypeName spells a type, which may be polymorphic.
func TypeName(t changelog.Type) string {
	if name := t.Alias.String(); name != "" {
		return name
	}
	switch t.Kind {
	case anyKind:
		return "any"
	case elementKind:
		return "T"
	case keyKind:
		return "K"
	case changelog.Array:
		return TypeName(t.Elem()) + "[]"
	case changelog.Map:
		return "map<" + TypeName(t.Fields[0].Type) + ", " + TypeName(t.Elem()) + ">"
	default:
		return t.Kind.String()
	}
}
