package function

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
)

// awkward has the text of values that are likely to upset a function.
var awkward = map[changelog.Kind][]string{
	changelog.Bool:    {"t", "f"},
	changelog.Int2:    {"0", "1", "-1", "32767", "-32768"},
	changelog.Int4:    {"0", "1", "-1", "2", "7", "2147483647", "-2147483648"},
	changelog.Int8:    {"0", "1", "-1", "3", "9223372036854775807", "-9223372036854775808"},
	changelog.Float4:  {"0", "-1.5", "NaN", "Infinity", "3e38"},
	changelog.Float8:  {"0", "-1.5", "2", "NaN", "-Infinity", "1e308", "5e-324"},
	changelog.Numeric: {"0", "-1.50", "2", "NaN", "Infinity", "1e40", "36028797018963967"},
	changelog.Text: {
		"", "ab", "é,é,x", "%s %1$L %", `\`, "(a|b)*", "hex", "base64", "UTF8", "day", "g", "YYYY-MM-DD", "$.a", "UTC", "http://u@h:1/p?a=b#c", "QUERY",
	},
	changelog.Char:        {"", "ab"},
	changelog.Bytea:       {"", `\x00ff80`, "abc"},
	changelog.Date:        {"2024-02-29", "infinity", "4714-11-24 BC", "5874897-12-31"},
	changelog.Time:        {"00:00", "24:00"},
	changelog.Timestamp:   {"2024-03-10 02:30", "-infinity", "294000-01-01"},
	changelog.TimestampTZ: {"2024-03-10 02:30", "infinity", "4700-01-01 BC"},
	changelog.Interval:    {"0", "1 month -1 day", "178000000 years", "infinity", "1 second"},
	changelog.UUID:        {"019535d9-3df7-79fb-b466-fa907fa17f9e", "00000000-0000-0000-0000-000000000000"},
	changelog.JSON:        {"null", `{"a": [1, {"b": 2}]}`, "[]", `"x"`},
	changelog.JSONB:       {"null", `{"a": [1, {"b": 2}]}`, "[1, 2]", "1.5"},
	changelog.Int4Range:   {"empty", "(,)", "[1,2147483647)", "(,1]"},
	changelog.Int8Range:   {"empty", "(,)", "[1,9223372036854775807)", "(,1]"},
	changelog.NumRange:    {"empty", "(,)", "[1.0,NaN]", "(-1e30,1)"},
	changelog.DateRange:   {"empty", "(,)", "(-infinity,infinity]", "[2024-01-01,)"},
	changelog.TSRange:     {"empty", "(,)", "(-infinity,infinity]", "[2024-01-01,)"},
	changelog.TSTZRange:   {"empty", "(,)", "(-infinity,infinity]", "[2024-01-01,)"},
	changelog.Array:       {"{}", "{1,NULL,1}", "{2}", "{0,-1}", "{{1,2},{NULL,4}}", "{{{1}}}"},
}

// concrete picks a type for a polymorphic one.
func concrete(t changelog.Type) changelog.Type {
	switch {
	case t.Kind == changelog.Array:
		return changelog.ArrayOf(concrete(t.Elem()))
	case t.IsMultiset():
		return changelog.MultisetOf(tText.Type)
	case t.Kind == changelog.Map:
		return changelog.MapOf(tText.Type, tText.Type)
	case t.Kind >= changelog.Kinds:
		return tText.Type
	}
	return t
}

func awkwardColumn(t *testing.T, rng *rand.Rand, v *changelog.Vector, rows int) {
	parse, texts := pgtext.Parser(v.Type, time.UTC), awkward[v.Type.Kind]
	for range rows {
		switch {
		case rng.IntN(16) == 0:
			v.AppendNull()
		case v.Type.IsMultiset():
			v.AppendBytes(changelog.AppendWord(appendElement(nil, "ab"), int64(rng.IntN(4)-1)))
		case v.Type.Kind == changelog.Map:
			v.AppendBytes(appendElement(appendElement(nil, "ab"), "x"))
		default:
			if err := parse(v, []byte(texts[rng.IntN(len(texts))])); err != nil {
				t.Fatal(err)
			}
		}
		if rng.IntN(8) == 0 {
			v.Nulls.Set(v.Len() - 1) // with a value under it, as NULLIF leaves one
		}
	}
}

// Every overload can be called, survives awkward arguments, keeps its promise not to
// fail, and gives a row the same answer alone as in a batch.
func TestEveryOverload(t *testing.T) {
	const rows = 24
	for n, f := range expr.Functions() {
		t.Run(f.Name, func(t *testing.T) {
			params, args := make(types, len(f.Params)), make([]*expr.Expr, len(f.Params))
			for i, param := range f.Params {
				params[i] = concrete(param)
				args[i] = expr.Column(i, params[i])
			}
			if f.Doc == "" {
				t.Error("no description")
			}
			if f.Inline != nil || f.Accepts != nil && !f.Accepts(params) {
				return
			}
			call, err := expr.Call(f.Name, args...)
			if err != nil {
				t.Fatal(err)
			}
			rng, b := rand.New(rand.NewPCG(uint64(n), 0)), changelog.NewBatch(params)
			for _, column := range b.Cols {
				awkwardColumn(t, rng, column, rows)
			}
			if b.Weights = slices.Repeat([]int64{1}, rows); f.Generator != nil {
				checkSet(t, call, b)
			} else {
				checkScalar(t, call, b)
			}
		})
	}
}

func checkSet(t *testing.T, call *expr.Expr, b *changelog.Batch) {
	set, err := expr.CompileSet(call, nil)
	if err != nil {
		t.Fatal(err)
	}
	set.Begin(b)
	for row := range b.Len() {
		out := changelog.NewBatch(set.Types())
		failed := set.Open(row) != nil
		if n := set.Next(out.Cols, 5); out.Cols[len(out.Cols)-1].Len() != n || failed && n > 0 {
			t.Errorf("%s gave a wrong count", pgtext.Row(b.Cols, row, time.UTC))
		}
	}
}

func checkScalar(t *testing.T, call *expr.Expr, b *changelog.Batch) {
	evaluator, err := expr.Compile([]*expr.Expr{call}, nil)
	if err != nil {
		t.Fatal(err)
	}
	values, errs := evaluator.Eval(b)
	if values[0].Len() != b.Len() || len(errs) > 0 && !expr.CanFail(call) {
		t.Fatalf("%d values, and the errors %v", values[0].Len(), errs)
	}
	for row := range b.Len() {
		alone := expr.Rewrite(call, func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.OpColumn {
				return expr.Constant(b.Cols[e.Index], row)
			}
			return e
		})
		v, err := expr.Value(alone, nil)
		failed := slices.ContainsFunc(errs, func(e expr.RowError) bool { return int(e.Row) == row })
		switch {
		case failed != (err != nil):
			t.Errorf("%s: failed is %v in a batch, and the error alone is %v", alone, failed, err)
		case !failed && expr.VolatilityOf(call) < expr.Clock && !expr.Equal(expr.Constant(v, 0), expr.Constant(values[0], row)):
			t.Errorf("%s: %s alone, %s in a batch", alone, expr.Constant(v, 0), expr.Constant(values[0], row))
		}
	}
}

func TestTextScans(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		runes := make([]rune, rng.IntN(40))
		for i := range runes {
			runes[i] = []rune("ab/.é€😀")[rng.IntN(7)]
		}
		s, n := string(runes), rng.IntN(45)
		if characterCount(s) != len(runes) || s[:skipCharacters(s, n)] != string(runes[:min(n, len(runes))]) {
			t.Fatalf("miscounted %d of %q", n, s)
		}
		ascii := strings.Map(func(r rune) rune { return '@' + (r+rune(n*7))%64 }, s)
		if got, _ := appendLower(nil, ascii); string(got) != strings.ToLower(ascii) {
			t.Fatalf("the lower case of %q is not %q", ascii, got)
		}
		parts := strings.Split(s, "/")
		if part, ok := nthPart(s, "/", n%8); ok != (n%8 < len(parts)) || ok && part != parts[n%8] {
			t.Fatalf("part %d of %q is not %q", n%8, s, part)
		}
	}
}

func TestNthOccurrence(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	word := func(length int) (runes []rune) {
		for range length {
			runes = append(runes, []rune("aaaé")[rng.IntN(4)])
		}
		return runes
	}
	for range 20000 {
		s, part, start, n := word(rng.IntN(30)), word(1+rng.IntN(5)), rng.IntN(21)-10, 1+rng.IntN(6)
		var found []int64
		for at := 1; at+len(part)-1 <= len(s); at++ {
			inRange := start > 0 && at >= start || start < 0 && at+len(part)-1 <= len(s)+start+1
			if inRange && slices.Equal(s[at-1:at-1+len(part)], part) {
				found = append(found, int64(at))
			}
		}
		if start < 0 {
			slices.Reverse(found)
		}
		want := append(found, make([]int64, n)...)[n-1]
		if got, _ := nthOccurrence(string(s), string(part), int64(start), int64(n)); got != want {
			t.Fatalf("instr(%q, %q, %d, %d) is %d, not %d", string(s), string(part), start, n, got, want)
		}
	}
}
