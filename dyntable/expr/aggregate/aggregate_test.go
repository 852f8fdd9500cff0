package aggregate

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func typeNamed(name string) changelog.Type {
	if elem, ok := strings.CutSuffix(name, "[]"); ok {
		return changelog.ArrayOf(typeNamed(elem))
	}
	kind := changelog.Unknown
	for kind.String() != name {
		kind++
	}
	return kind.Type()
}

// parseRows reads rows of values that are separated by commas.
func parseRows(t testing.TB, types []changelog.Type, rows []string) *changelog.Batch {
	b := changelog.NewBatch(types)
	for _, row := range rows {
		for c, text := range strings.SplitN(row, ",", len(types)) {
			if text == "NULL" {
				b.Cols[c].AppendNull()
			} else if err := pgtext.Parser(types[c], time.UTC)(b.Cols[c], []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		b.EndRow(1)
	}
	return b
}

// callOf resolves a call over all of the input's columns.
func callOf(t testing.TB, name string, input []changelog.Type, direct ...*expr.Expr) Call {
	var directTypes []changelog.Type
	for _, e := range direct {
		directTypes = append(directTypes, e.Type)
	}
	signature, err := Resolve(name, input, directTypes)
	if err != nil {
		t.Fatal(err)
	}
	return Call{Name: name, Args: []int{0, 1}[:len(input)], Direct: direct, Type: signature.Result}
}

func compile(t testing.TB, call Call, input []changelog.Type, appendOnly bool) Function {
	f, err := Compile(Normalize(call, appendOnly), input, appendOnly, &expr.Env{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func show(out *changelog.Vector, err *sqlerr.Error) string {
	switch {
	case out.Len() != 1:
		return "not one value"
	case err != nil:
		return "error " + string(err.Code)
	case out.IsNull(0):
		return "NULL"
	}
	return strings.ReplaceAll(string(pgtext.Formatter(out.Type, time.UTC)(nil, out, 0)), "\n", `\n`)
}

// evaluate computes a call over all of b at once.
func evaluate(t testing.TB, call Call, b *changelog.Batch, appendOnly bool) string {
	f, out := compile(t, call, b.Types(), appendOnly), changelog.NewVector(call.Type)
	if f.Accumulator != nil {
		f.Accumulator.Resize(1)
		f.Accumulator.Add(make([]int32, b.Len()), b.Cols, b.Weights)
		return show(out, f.Accumulator.Result(0, out))
	}
	keyOf := func(row int32) (key []byte) {
		for _, k := range f.Ordered.Order() {
			key = changelog.AppendSortKey(key, b.Cols[k.Column], int(row), k.Descending, k.NullsFirst)
		}
		return key
	}
	order := changelog.Sequence(nil, b.Len())
	slices.SortStableFunc(order, func(i, j int32) int { return slices.Compare(keyOf(i), keyOf(j)) })
	var rows Slice
	for _, i := range order {
		if !f.Ordered.SkipsNull() || !b.Cols[0].IsNull(int(i)) {
			rows.Append(changelog.AppendRow(nil, b.Cols, int(i)), b.Weights[i])
		}
	}
	return show(out, f.Ordered.Result(&rows, out))
}

func TestResultsArePostgreSQLs(t *testing.T) {
	text, err := os.ReadFile("testdata/results.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")[1:] {
		fields := strings.Split(line, " | ")
		var input []changelog.Type
		for name := range strings.SplitSeq(fields[1], ",") {
			input = append(input, typeNamed(name))
		}
		var direct []*expr.Expr
		if fields[2] != "" {
			typ := changelog.Float8.Type()
			if fields[2][0] == '{' {
				typ = changelog.ArrayOf(typ)
			}
			direct = append(direct, expr.Constant(parseRows(t, []changelog.Type{typ}, fields[2:3]).Cols[0], 0))
		}
		var rows []string
		if fields[3] != "" {
			rows = strings.Split(fields[3], ";")
		}
		call, b := callOf(t, fields[0], input, direct...), parseRows(t, input, rows)
		for _, appendOnly := range []bool{false, true} {
			if got := evaluate(t, call, b, appendOnly); got != fields[4] {
				t.Errorf("%s: got %s (append-only: %v)", line, got, appendOnly)
			}
		}
	}
}

func TestFlinkFunctionsFollowArrival(t *testing.T) {
	input := types(changelog.Text)
	b := parseRows(t, input, []string{"NULL", "m", "z", "a", "NULL"})
	for name, want := range map[string]string{"first_value": "m", "last_value": "a", "listagg": "m,z,a"} {
		call := callOf(t, name, input)
		if got := evaluate(t, call, b, true); got != want || Mergeable(call) {
			t.Errorf("%s = %s, want %s and not mergeable", name, got, want)
		}
	}
}

func TestCollectCountsCopies(t *testing.T) {
	input := types(changelog.Text)
	if got := evaluate(t, callOf(t, "collect", input), parseRows(t, input, []string{"b", "NULL", "a", "b"}), false); got != "{a=1, b=2}" {
		t.Errorf("got %s", got)
	}
}

func TestNormalize(t *testing.T) {
	if got := Normalize(Call{Name: "approx_count_distinct"}, false); got.Name != "count" || !got.Distinct {
		t.Errorf("a sketch over an updating input became %+v", got)
	}
	for name, want := range map[string]bool{"max": true, "approx_count_distinct": true, "sum": false, "mode": false} {
		if got := Mergeable(Call{Name: name, Distinct: true}); got != want {
			t.Errorf("Mergeable(%s DISTINCT) = %v", name, got)
		}
	}
}

func TestHugeResultIsRefused(t *testing.T) {
	input := types(changelog.Text)
	b := parseRows(t, input, []string{strings.Repeat("x", 1<<20)})
	b.Weights[0] = 1 << 40
	if got := evaluate(t, callOf(t, "listagg", input), b, false); got != "error 54000" {
		t.Errorf("got %.20s", got)
	}
}
