package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"streamsql/changelog"
)

// samples are awkward values, no two of which are equal.
var samples = map[changelog.Kind][]string{
	changelog.Bool: {"t", "f"},
	changelog.Int2: {"0", "-1", "32767", "-32768", "6"},
	changelog.Int8: {"0", "3", "-12", "9223372036854775807", "-9223372036854775808"},
	changelog.Numeric: {
		"1", "2.50", "-2.51", "0.125", "-0.125", "36028797018963967", "1e40", "-1.5e-130", "NaN", "Infinity", "-Infinity",
	},
	changelog.Float8:   {"1", "0.1", "-0.3", "1e18", "-1e100", "5e-324", "1.7e308", "-1.7e308", "NaN", "Infinity"},
	changelog.Interval: {"1 day", "-3 mons 2 hours", "2147483647 days", "infinity", "-infinity"},
	changelog.Text:     {"", "a", "ab", "z"},
}

// Any history of additions, retractions, stores and merges must give what adding
// only the surviving rows gives.
func TestHistoryLeavesNoTrace(t *testing.T) {
	for _, d := range declarations {
		for kind := range samples {
			for _, input := range [][]changelog.Type{types(kind), types(kind, kind)} {
				if s, err := Resolve(d.name, input, nil); d.folds == never || err != nil || s.Args[0].Kind != kind {
					continue
				}
				for seed := range uint64(20) {
					checkHistory(t, callOf(t, d.name, input), input, d.folds == whenAppendOnly, seed)
				}
			}
		}
	}
}

func checkHistory(t *testing.T, call Call, input []changelog.Type, appendOnly bool, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	values := append([]string{"NULL"}, samples[input[0].Kind]...)
	if call.Name == "any_value" {
		values = values[:2]
	}
	var live []string
	var stored []byte
	a := compile(t, call, input, appendOnly).Accumulator
	for range 12 {
		var rows []string
		var weights []int64
		for range random.IntN(4) {
			row, weight := values[random.IntN(len(values))], random.IntN(3)
			if len(input) == 2 {
				row += "," + values[random.IntN(len(values))]
			}
			live = append(live, slices.Repeat([]string{row}, weight)...)
			rows, weights = append(rows, row), append(weights, int64(weight))
		}
		for !appendOnly && len(live) > 0 && random.IntN(4) > 0 {
			i, at := random.IntN(len(live)), random.IntN(len(rows)+1)
			rows, weights = slices.Insert(rows, at, live[i]), slices.Insert(weights, at, -1)
			live = slices.Delete(live, i, i+1)
		}
		groups := make([]int32, len(rows))
		for i := range groups {
			groups[i] = random.Int32N(2)
		}
		a.Resize(0)
		a.Resize(2)
		if stored != nil {
			a.Merge(random.Int32N(2), stored)
		}
		a.Add(groups, parseRows(t, input, rows).Cols, weights)
		if rest := a.Merge(0, append(a.AppendState(nil, 1), "next"...)); string(rest) != "next" {
			t.Fatalf("%s%v, seed %d: Merge left %q", call.Name, input, seed, rest)
		}
		out := changelog.NewVector(call.Type)
		if got, want := show(out, a.Result(0, out)), evaluate(t, call, parseRows(t, input, live), appendOnly); got != want {
			t.Fatalf("%s%v of %q, seed %d: got %s, want %s", call.Name, input, live, seed, got, want)
		}
		stored = a.AppendState(nil, 0)
	}
}

func TestFloatSumIsExact(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		var sum floatSum
		var want big.Rat
		var values []float64
		for range 30 {
			x := math.Ldexp(random.NormFloat64(), random.IntN(10*int(seed)+1)-5*int(seed))
			values = append(values, x)
			sum.add(x, 3)
			want.Add(&want, new(big.Rat).Mul(new(big.Rat).SetFloat64(x), big.NewRat(3, 1)))
			if nearest, _ := want.Float64(); sum.rounded() != nearest {
				t.Fatalf("seed %d: got %g, want %g", seed, sum.rounded(), nearest)
			}
		}
		for _, x := range values[1:] {
			sum.add(x, -3)
		}
		if sum.appendTo(nil); sum.rest != nil || sum.rounded() != 3*values[0] {
			t.Fatalf("seed %d: retracted values left %+v", seed, sum)
		}
	}
}

func TestSketchIsCloseAndMerges(t *testing.T) {
	for _, n := range []int{sketchExact, sketchExact + 1, 30_000, 300_000} {
		v, groups := changelog.NewVector(changelog.Int8.Type()), make([]int32, 2*n)
		for i := range groups {
			v.AppendInt(int64(i % n))
			groups[i] = int32(min(i/(n/3), 2))
		}
		var s sketcher
		s.Resize(3)
		s.Add(groups, []*changelog.Vector{v}, slices.Repeat([]int64{1}, 2*n))
		s.Merge(0, s.AppendState(nil, 2))
		s.Merge(0, s.AppendState(nil, 1))
		got := s.of[0].count()
		if math.Abs(float64(got)/float64(n)-1) > 0.025 || n <= sketchExact && got != int64(n) {
			t.Errorf("%d values were counted as %d", n, got)
		}
	}
}

func TestKeeperDropsReplacedValues(t *testing.T) {
	k := newKeeper(changelog.Text.Type(), latest).(*keeper)
	v, groups := changelog.NewVector(changelog.Text.Type()), make([]int32, 100_000)
	for i := range groups {
		v.AppendText(strconv.Itoa(i))
		groups[i] = int32(min(i, 1))
	}
	k.Resize(2)
	k.Add(groups, []*changelog.Vector{v}, slices.Repeat([]int64{1}, len(groups)))
	v.Reset()
	if k.Result(0, v) != nil || k.Result(1, v) != nil || v.Text(0) != "0" || v.Text(1) != "99999" || k.size() > 1<<17 {
		t.Errorf("kept %q and %q in %d bytes", v.Text(0), v.Text(1), k.size())
	}
}

// BenchmarkStep folds a batch into 128 groups, with their loads, stores and results.
func BenchmarkStep(b *testing.B) {
	const groupCount = 128
	for _, name := range []string{"count", "sum", "avg", "max"} {
		for _, kind := range []changelog.Kind{changelog.Int8, changelog.Numeric, changelog.Float8} {
			b.Run(name+"/"+kind.String(), func(b *testing.B) {
				rows, groups := make([]string, changelog.BatchRows), make([]int32, changelog.BatchRows)
				for i := range rows {
					rows[i], groups[i] = strconv.Itoa(i*7919%10007), int32(i%groupCount)
					if kind != changelog.Int8 {
						rows[i] += ".37"
					}
				}
				call, batch := callOf(b, name, types(kind)), parseRows(b, types(kind), rows)
				a, out := compile(b, call, types(kind), true).Accumulator, changelog.NewVector(call.Type)
				var stored []byte
				b.ReportAllocs()
				for b.Loop() {
					a.Resize(0)
					a.Resize(groupCount)
					for g, rest := int32(0), stored; len(rest) > 0; g++ {
						rest = a.Merge(g, rest)
					}
					a.Add(groups, batch.Cols, batch.Weights)
					stored = stored[:0]
					out.Reset()
					for g := range int32(groupCount) {
						stored = a.AppendState(stored, g)
						if err := a.Result(g, out); err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}
