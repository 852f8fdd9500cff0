package expr_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
)

// clicks returns a batch of amounts, names, URLs and free text.
func clicks() *changelog.Batch {
	rng := rand.New(rand.NewPCG(1, 1))
	word := func(n int) []byte {
		letters := make([]byte, n)
		for i := range letters {
			letters[i] = 'a' + byte(rng.IntN(26))
		}
		return letters
	}
	b := changelog.NewBatch([]changelog.Type{bigint, text, text, text})
	for range changelog.BatchRows {
		b.Cols[0].AppendInt(rng.Int64N(1e8))
		b.Cols[1].AppendText([]string{"Google", "Apple", "channel-4711", "channel-815"}[rng.IntN(4)])
		b.Cols[2].AppendText(fmt.Sprintf("https://www.example.com/%s/%s/%s/item.htm?query=1&source_id=%d",
			word(3+rng.IntN(3)), word(3+rng.IntN(3)), word(3+rng.IntN(3)), rng.Int32()))
		b.Cols[3].AppendBytes(word(55 + rng.IntN(25)))
		b.EndRow(1)
	}
	return b
}

func workloads() map[string]*expr.Expr {
	amount, name, url, note := expr.Column(0, bigint), expr.Column(1, text), expr.Column(2, text), expr.Column(3, text)
	converted := call("*", amount, must(expr.Cast(expr.Literal("0.908"), changelog.Numeric.Type(), expr.Explicit)))
	is := func(s string) *expr.Expr { return call("=", call("lower", name), expr.Text(s)) }
	extract := call("regexp_extract", url, expr.Text("(^|&)source_id=([^&]*)"), number(2))
	return map[string]*expr.Expr{
		"remainder": call("=", call("%", amount, number(123)), number(0)),
		"numeric":   expr.And(call(">", converted, number(1e6)), call("<", converted, number(5e7))),
		"in":        must(expr.In(name, expr.Text("CA"), expr.Text("ID"), expr.Text("Apple"))),
		"lower":     call("lower", name),
		"length":    call("length", note),
		"replace":   call("replace", note, expr.Text("c"), expr.Text("")),
		"split":     call("split_index", url, expr.Text("/"), number(4)),
		"like":      call("like", note, expr.Text("%abc%")),
		"regexp":    extract,
		"case":      must(expr.Case(is("apple"), expr.Text("0"), is("google"), expr.Text("1"), is("baidu"), expr.Text("2"), extract)),
	}
}

func TestEvalDoesNotAllocate(t *testing.T) {
	batch := clicks()
	for name, e := range workloads() {
		evaluator := must(expr.Compile([]*expr.Expr{e}, nil))
		if n := testing.AllocsPerRun(3, func() { evaluator.Eval(batch) }); n > 0 {
			t.Errorf("%s allocates %v times for a batch", name, n)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	batch, all := clicks(), workloads()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		b.Run(name, func(b *testing.B) {
			evaluator := must(expr.Compile([]*expr.Expr{all[name]}, nil))
			for b.Loop() {
				evaluator.Eval(batch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len()), "ns/row")
		})
	}
}

func BenchmarkBuildAndCompile(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		id := expr.Column(0, bigint)
		must(expr.Compile([]*expr.Expr{id, expr.Column(1, text), call("=", id, number(7))}, nil))
	}
}
