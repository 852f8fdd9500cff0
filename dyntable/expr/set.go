package expr

import (
	"slices"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// SetEvaluator computes a set-returning call, for one goroutine. It yields a
// row's values in pieces, so a set need not fit in memory.
type SetEvaluator interface {
	// Types returns the output columns' types: the fields of a call of Row type, or else the call's type.
	Types() []changelog.Type
	// Begin computes the arguments for b, which is lent until the last Next.
	Begin(b *changelog.Batch)
	// Open starts on a row of the batch. After an error the row has no values.
	Open(row int) *sqlerr.Error
	// Next appends up to limit values to each of out, and returns how many: 0 at the row's end.
	// It stops after the value that makes out [Full].
	Next(out []*changelog.Vector, limit int) int
}

// Full reports whether one of a set's columns has so many bytes that its rows should be passed on.
func Full(columns []*changelog.Vector) bool {
	for _, v := range columns {
		if len(v.Data) > 16<<20 {
			return true
		}
	}
	return false
}

// CompileSet prepares a call of a set-returning function.
func CompileSet(call *Expr, env *Env) (SetEvaluator, error) {
	f := functionOf(call)
	if f == nil || f.Generator == nil {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%s does not return a set", call)
	}
	env = env.orDefault()
	args, err := Compile(call.Args, env)
	if err != nil {
		return nil, err
	}
	s := &setEvaluator{args: args, strict: !f.TakesNulls, types: []changelog.Type{call.Type}}
	if call.Type.Kind == changelog.Row {
		s.types = changelog.TypesOf(call.Type.Fields)
	}
	s.spans = slices.ContainsFunc(s.types, func(t changelog.Type) bool { return t.Kind.Layout() != changelog.Fixed })
	s.generator = f.Generator(&Site{Env: env, Args: TypesOf(call.Args), Result: call.Type})
	return s, nil
}

type setEvaluator struct {
	args      Evaluator
	generator Generator
	types     []changelog.Type
	// spans says that an output column can hold bytes.
	strict, spans bool

	values []*changelog.Vector
	errs   []RowError
	open   bool
}

func (s *setEvaluator) Types() []changelog.Type { return s.types }

func (s *setEvaluator) Begin(b *changelog.Batch) { s.values, s.errs = s.args.Eval(b) }

func (s *setEvaluator) Open(row int) *sqlerr.Error {
	s.open = false
	if err := errorAt(s.errs, int32(row)); err != nil {
		return err
	}
	for _, v := range s.values {
		if s.strict && v.IsNull(row) {
			return nil
		}
	}
	err := s.generator.Open(s.values, row)
	s.open = err == nil
	if err == ErrNull {
		return nil
	}
	return err
}

func (s *setEvaluator) Next(out []*changelog.Vector, limit int) (n int) {
	for s.open && n < limit && (n == 0 || !s.spans || !Full(out)) {
		if s.open = s.generator.Next(out); s.open {
			n++
		}
	}
	return n
}
