package expr_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	_ "streamsql/dyntable/expr/function"
	"streamsql/internal/sqlerr"
)

var (
	integer = changelog.Int4.Type()
	bigint  = changelog.Int8.Type()
	text    = changelog.Text.Type()
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(name string, args ...*expr.Expr) *expr.Expr { return must(expr.Call(name, args...)) }

func number(n int64) *expr.Expr { return expr.Int(changelog.Int4, n) }

// outcome is what the model computes for a row. Text values are the digits of n.
type outcome struct {
	n            int64
	null, failed bool
}

var null, failed = outcome{null: true}, outcome{null: true, failed: true}

func truth(b bool) outcome {
	if b {
		return outcome{n: 1}
	}
	return outcome{}
}

// model evaluates an expression for one row, in the plainest way.
func model(e *expr.Expr, row []outcome) outcome {
	args := make([]outcome, len(e.Args))
	for i, arg := range e.Args {
		args[i] = model(arg, row)
	}
	switch e.Op {
	case expr.OpColumn:
		return row[e.Index]
	case expr.OpConstant:
		return outcomeOf(e.Vector(), 0)
	case expr.OpTry:
		return outcome{n: args[0].n, null: args[0].null}
	case expr.OpAnd, expr.OpOr:
		return modelJunction(args, truth(e.Op == expr.OpOr))
	case expr.OpIn:
		tests := make([]outcome, len(args)-1)
		for i := range tests {
			tests[i] = modelCall("=", []outcome{args[0], args[i+1]})
		}
		return modelJunction(tests, truth(true))
	case expr.OpCase:
		for ; len(args) > 1 && !args[0].failed; args = args[2:] {
			if args[0] == truth(true) {
				return args[1]
			}
		}
		return args[0]
	case expr.OpCoalesce:
		for len(args) > 1 && args[0] == null {
			args = args[1:]
		}
		return args[0]
	case expr.OpCast:
		return args[0]
	default:
		return modelCall(e.Name, args)
	}
}

func modelJunction(args []outcome, decisive outcome) outcome {
	result := outcome{n: 1 - decisive.n}
	for _, arg := range args {
		if arg == decisive {
			return arg
		}
		if arg.null && !result.failed {
			result = arg
		}
	}
	return result
}

func modelCall(name string, args []outcome) outcome {
	a, b := args[0], args[len(args)-1]
	switch {
	case a.failed || b.failed:
		return failed
	case name == "is null":
		return truth(a.null)
	case a.null || b.null:
		return null
	case name == "+":
		return outcome{n: a.n + b.n}
	case name == "/" && b.n == 0:
		return failed
	case name == "/":
		return outcome{n: a.n / b.n}
	case name == "not":
		return truth(a.n == 0)
	}
	return truth(name == "<" && a.n < b.n || name == "=" && a.n == b.n)
}

func outcomeOf(v *changelog.Vector, i int) outcome {
	switch {
	case v.IsNull(i):
		return null
	case v.Type.Kind == changelog.Text:
		return outcome{n: must(strconv.ParseInt(v.Text(i), 10, 64))}
	}
	return outcome{n: v.Words[i]}
}

// generator builds random expressions over three integer columns.
type generator struct{ *rand.Rand }

func (g generator) value(t changelog.Type, depth int) *expr.Expr {
	sub := func(t changelog.Type) *expr.Expr { return g.value(t, g.IntN(depth)) }
	leaves := []*expr.Expr{expr.Null(integer), number(0), number(2), expr.Column(0, integer), expr.Column(1, integer), expr.Column(2, integer)}
	if depth == 0 {
		return must(expr.Cast(leaves[g.IntN(len(leaves))], t, expr.Explicit))
	}
	switch g.IntN(7) {
	case 0, 1:
		return must(expr.Case(g.condition(depth-1), sub(t), g.condition(depth-1), sub(t), sub(t)))
	case 2:
		return must(expr.Coalesce(sub(t), sub(t), sub(t)))
	case 3:
		return must(expr.Cast(expr.Try(sub(text)), t, expr.Explicit))
	}
	return must(expr.Cast(call([]string{"+", "/"}[g.IntN(2)], sub(integer), sub(integer)), t, expr.Explicit))
}

func (g generator) condition(depth int) *expr.Expr {
	switch choice := g.IntN(8); {
	case depth == 0 || choice < 2:
		return call("<", g.value(integer, depth), g.value(integer, depth))
	case choice < 4:
		return expr.And(g.condition(depth-1), g.condition(depth-1))
	case choice < 6:
		return expr.Or(g.condition(depth-1), expr.Not(g.condition(depth-1)))
	case choice < 7:
		return expr.IsNull(g.value(text, depth-1))
	}
	return must(expr.In(g.value(integer, depth-1), g.value(integer, 0), g.value(integer, 0), number(1)))
}

func (g generator) batch() (*changelog.Batch, [][]outcome) {
	b := changelog.NewBatch([]changelog.Type{integer, integer, integer})
	rows := make([][]outcome, []int{0, 1, 3, 70}[g.IntN(4)])
	for i := range rows {
		for c, column := range b.Cols {
			if c > 0 && g.IntN(4) == 0 {
				column.AppendNull()
			} else {
				column.AppendInt(g.Int64N(4))
			}
			rows[i] = append(rows[i], outcomeOf(column, i))
		}
		b.EndRow(1)
	}
	return b, rows
}

// Each row gets the model's values or fails as the model does, whatever shares its batch, with or without folding.
func TestEvalMatchesModel(t *testing.T) {
	for seed := range uint64(600) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		exprs := []*expr.Expr{g.value(text, 3), g.condition(3)}
		var stored *expr.Expr
		if err := json.Unmarshal(must(json.Marshal(exprs[0])), &stored); err != nil || !expr.Equal(stored, exprs[0]) {
			t.Fatalf("seed %d: %s changed in storage: %v", seed, exprs[0], err)
		}
		plain := must(expr.Compile(exprs, nil))
		folded := must(expr.Compile([]*expr.Expr{expr.Fold(exprs[0], nil), expr.Fold(exprs[1], nil)}, nil))
		for range 4 {
			b, rows := g.batch()
			values, errs := plain.Eval(b)
			foldedValues, _ := folded.Eval(b)
			for i, row := range rows {
				gotError := len(errs) > 0 && int(errs[0].Row) == i
				if gotError {
					errs = errs[1:]
				}
				if want := model(exprs[0], row).failed || model(exprs[1], row).failed; gotError != want {
					t.Fatalf("seed %d, row %v: failed is %v for %s", seed, row, gotError, exprs)
				}
				for c, e := range exprs {
					// Folding turns NULL + 1 / 0 into NULL, which TRY can tell.
					mayDiffer := expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpTry })
					want := model(e, row)
					if !gotError && (outcomeOf(values[c], i) != want || !mayDiffer && outcomeOf(foldedValues[c], i) != want) {
						t.Fatalf("seed %d, row %v: got %v, want %v for %s", seed, row, outcomeOf(values[c], i), want, e)
					}
				}
			}
		}
	}
}

func TestFold(t *testing.T) {
	x, bad := expr.Column(0, integer), call("/", number(1), number(0))
	positive := call(">", x, number(0))
	for want, e := range map[string]*expr.Expr{
		"#0 + 3":                                 call("+", x, call("+", number(1), number(2))),
		"CASE WHEN #0 > 0 THEN 1 / 0 ELSE 2 END": must(expr.Case(expr.Bool(false), x, positive, bad, number(2))),
		"#0 > 0":                                 expr.And(positive, call("=", expr.Literal("a"), expr.Literal("a"))),
		"NULL":                                   call("+", x, expr.Null(integer)),
		"COALESCE(#0, 1)":                        must(expr.Coalesce(expr.Null(integer), x, number(1), bad)),
		"random()":                               call("random"),
		"generate_series(1, 2, 1)":               call("generate_series", number(1), number(2)),
	} {
		if got := expr.Fold(e, nil).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestResolution(t *testing.T) {
	of := func(kind changelog.Kind) *expr.Expr { return expr.Column(0, kind.Type()) }
	param, array := expr.Param(0, changelog.Type{}), expr.Column(0, changelog.ArrayOf(integer))
	for _, c := range []struct {
		name string
		args []*expr.Expr
		want string
	}{
		{"+", []*expr.Expr{of(changelog.Int2), of(changelog.Int8)}, "bigint(smallint, bigint)"},
		{"+", []*expr.Expr{of(changelog.Int4), of(changelog.Float4)}, "double precision(double precision, real)"},
		{"*", []*expr.Expr{of(changelog.Int8), of(changelog.Numeric)}, "numeric(numeric, numeric)"},
		{"=", []*expr.Expr{of(changelog.Int8), param}, "boolean(bigint, bigint)"},
		{"=", []*expr.Expr{of(changelog.Varchar), param}, "boolean(character varying, text)"},
		{"=", []*expr.Expr{array, param}, "boolean(integer[], integer[])"},
		{"<", []*expr.Expr{of(changelog.Date), of(changelog.Timestamp)}, "boolean(timestamp without time zone, timestamp without time zone)"},
		{"||", []*expr.Expr{array, of(changelog.Numeric)}, "numeric[](numeric[], numeric)"},
		{"||", []*expr.Expr{param, of(changelog.Int4)}, "text(text, text)"},
		{"lpad", []*expr.Expr{param, param}, "text(text, integer, text)"},
		{"+", []*expr.Expr{param, param}, string(sqlerr.AmbiguousFunction)},
		{"=", []*expr.Expr{of(changelog.Text), of(changelog.Int4)}, string(sqlerr.UndefinedFunction)},
		{"=", []*expr.Expr{of(changelog.JSON), of(changelog.JSON)}, string(sqlerr.UndefinedFunction)},
		{"+", []*expr.Expr{of(changelog.Int4), expr.Literal("x")}, string(sqlerr.InvalidTextRepresentation)},
	} {
		var got string
		if e, err := expr.Call(c.name, c.args...); err != nil {
			got = string(sqlerr.From(err).Code)
		} else {
			got = fmt.Sprintf("%s(%s", e.Type, e.Args[0].Type)
			for _, arg := range e.Args[1:] {
				got += ", " + arg.Type.String()
			}
			got += ")"
		}
		if got != c.want {
			t.Errorf("%s of %s: got %s, want %s", c.name, c.args, got, c.want)
		}
	}
}

func TestSetsComeInPieces(t *testing.T) {
	set := must(expr.CompileSet(call("generate_series", expr.Column(0, bigint), expr.Int(changelog.Int8, 1<<63-1)), nil))
	in, out := changelog.NewBatch([]changelog.Type{bigint}), changelog.NewBatch(set.Types())
	in.Cols[0].AppendInt(1)
	in.Cols[0].AppendNull()
	in.Cols[0].AppendInt(1<<63 - 2)
	in.Weights = []int64{1, 1, 1}
	set.Begin(in)
	for row, want := range [][2]int{{100, 100}, {0, 0}, {2, 0}} {
		if err := set.Open(row); err != nil {
			t.Fatal(err)
		}
		if got := [2]int{set.Next(out.Cols, 100), set.Next(out.Cols, 100)}; got != want {
			t.Errorf("row %d: got pieces of %v, want %v", row, got, want)
		}
	}
}
