package expr

import (
	"time"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// Op is the form of an expression. The names are stored.
type Op string

// The forms. And, Or, Case and Coalesce report an argument's error only for the
// rows whose result depends on that argument.
const (
	OpColumn   Op = "column"   // input column Index
	OpConstant Op = "constant" // Value
	OpParam    Op = "param"    // Env.Params[Index]
	OpCall     Op = "call"     // the function or operator Name, chosen by the types of Args; equal volatile calls whose Index is not 0 are one
	OpCast     Op = "cast"     // Args[0] as Type; Name is the CastContext
	OpTry      Op = "try"      // Args[0], or NULL where that fails
	OpAnd      Op = "and"      // two or more Args
	OpOr       Op = "or"       // two or more Args
	OpCase     Op = "case"     // condition, result, ..., else
	OpCoalesce Op = "coalesce" // the first of Args that is not NULL
	OpIn       Op = "in"       // Args[0] IN (Args[1:]), all of one type
	OpAny      Op = "any"      // Args[0] Name ANY (array Args[1])
	OpAll      Op = "all"      // Args[0] Name ALL (array Args[1])
	OpArray    Op = "array"    // ARRAY[Args]
	OpRow      Op = "row"      // ROW(Args)
	OpMap      Op = "map"      // MAP[key, value, ...]
	OpField    Op = "field"    // field Index of the row Args[0]
)

// Expr is a typed scalar expression with every cast spelled out. It is plain
// data, is stored as JSON inside plans, and is never changed once built.
type Expr struct {
	Op    Op
	Type  changelog.Type
	Name  string  `json:",omitempty"`
	Index int     `json:",omitempty"`
	Args  []*Expr `json:",omitempty"`
	// Value is a constant in the form of [changelog.AppendValue].
	Value []byte `json:",omitempty"`
}

// Env is what an expression may depend on besides its row. Its owner may change
// Now between calls of Eval.
type Env struct {
	Zone *time.Location
	// Now is the time of the transaction or of the step, in microseconds since 1970.
	Now int64
	// Params are vectors of one value each.
	Params []*changelog.Vector
	// Setting returns a session setting. It is nil in a continuous query.
	Setting func(name string) (string, bool)
	// Session computes the functions that read the catalog. It is nil in a continuous query.
	Session Session
}

// orDefault lets a nil Env mean UTC.
func (env *Env) orDefault() *Env {
	if env == nil {
		return &Env{Zone: time.UTC}
	}
	return env
}

// Location returns the time zone.
func (env *Env) Location() *time.Location {
	if env.Zone == nil {
		return time.UTC
	}
	return env.Zone
}

// Session is what the functions that describe the server read.
type Session interface {
	// IsSession marks the type, which only the package that declares those functions knows.
	IsSession()
}

// RowError says that one row cannot be computed.
type RowError struct {
	Row int32
	Err *sqlerr.Error
}

// Evaluator computes a list of expressions, for one goroutine.
type Evaluator interface {
	// Eval returns a vector for each expression, with a value for each row of b, and
	// the rows that failed, in order and each once; their values are valid but
	// meaningless. The results are lent until the next call, and may be b's own vectors.
	Eval(b *changelog.Batch) ([]*changelog.Vector, []RowError)
}
