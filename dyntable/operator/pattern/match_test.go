package pattern_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator/factory"
	"streamsql/dyntable/operator/operatortest"
	"streamsql/dyntable/plan"
)

// The columns of the rows that patterns are tested on.
const matchKey, matchTime, matchValue = 0, 1, 2

// The variables: a low value, a rise from the row before, a value that is at most the
// first plus the sum of the low ones, and any row.
const low, rising, bounded, anyRow = 0, 1, 2, 3

func soloMatch(t testing.TB, node *plan.Match) *operatortest.Solo {
	bigint := changelog.Int8.Type()
	total := func(name string, variable int, distinct bool) plan.MatchRead {
		call := &aggregate.Call{Name: name, Args: []int{matchValue}, Distinct: distinct, Type: bigint}
		return plan.MatchRead{Function: "aggregate", Variables: []int{variable}, Aggregate: call, Type: bigint}
	}
	node.Reads = []plan.MatchRead{
		{Function: "last", Column: matchValue, Type: bigint},
		{Function: "last", Column: matchValue, Shift: -1, Type: bigint},
		{Function: "first", Column: matchValue, Type: bigint},
		total("sum", low, false),
		{Function: "first", Column: matchTime, Type: bigint},
		{Function: "last", Column: matchTime, Type: bigint},
		{Function: "last", Variables: []int{rising}, Column: matchTime, Offset: 1, Type: bigint},
		total("count", anyRow, true),
	}
	read := func(n int) *expr.Expr { return expr.Column(n, bigint) }
	call := func(name string, args ...*expr.Expr) *expr.Expr {
		e, err := expr.Call(name, args...)
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	rise := call(">", read(0), read(1))
	if node.Within > 0 { // PREV would keep a row of each key for ever.
		rise = call(">", read(0), expr.Int(changelog.Int8, 3))
		node.Reads[1].Shift = 0
	}
	node.PartitionBy, node.OrderBy = []int{matchKey}, []changelog.SortKey{{Column: matchTime}}
	node.Time, node.Variables = plan.Time{Column: matchTime, Clock: plan.EventTime}, []string{"low", "rising", "bounded", "any"}
	node.Define = []*expr.Expr{call("<", read(0), expr.Int(changelog.Int8, 3)), rise, call("<=", read(0), call("+", read(2), read(3))), nil}
	node.Measures = []*expr.Expr{read(3), read(4), read(5), read(6), read(7)}
	return operatortest.New(t, &plan.Node{Columns: operatortest.Bigints(3), AppendOnly: true}, &plan.Node{Columns: operatortest.Bigints(6), Match: node})
}

func randomPattern(random *rand.Rand, depth int) *plan.Pattern {
	bounds := [][2]int{{1, 1}, {1, 1}, {1, 1}, {1, -1}, {2, 3}, {0, 1}, {0, -1}}[random.IntN(7)]
	p := &plan.Pattern{Variable: random.IntN(4), Min: bounds[0], Max: bounds[1], Reluctant: random.IntN(3) == 0}
	if depth > 0 && random.IntN(3) == 0 {
		parts := []*plan.Pattern{randomPattern(random, depth-1), randomPattern(random, depth-1)}
		// The standard does not say how a group that can be empty repeats.
		parts[0].Min = max(parts[0].Min, 1)
		if p.Sequence = parts; random.IntN(2) == 0 {
			p.Sequence, p.Alternatives, parts[1].Min = nil, parts, max(parts[1].Min, 1)
		}
	}
	return p
}

// matchModel finds the preferred match at the start of rows by backtracking.
type matchModel struct {
	node      *plan.Match
	previous  int64
	rows      [][]int64
	variables []int
}

func (m *matchModel) column(variable, column int) (values []int64) {
	for i, v := range m.variables {
		if v == variable {
			values = append(values, m.rows[i][column])
		}
	}
	return values
}

func (m *matchModel) sumOfLow() int64 {
	sum := int64(operatortest.Null)
	for _, value := range m.column(low, matchValue) {
		sum = max(sum, 0) + value
	}
	return sum
}

func (m *matchModel) meets(variable int) bool {
	i := len(m.variables)
	if i == len(m.rows) || m.node.Within > 0 && m.rows[i][matchTime]-m.rows[0][matchTime] >= m.node.Within {
		return false
	}
	switch value := m.rows[i][matchValue]; {
	case variable == low:
		return value < 3
	case variable == bounded:
		return value <= m.rows[0][matchValue]+m.sumOfLow()
	case variable == anyRow:
		return true
	case m.node.Within > 0:
		return value > 3
	case i == 0:
		return m.previous != operatortest.Null && value > m.previous
	default:
		return value > m.rows[i-1][matchValue]
	}
}

func (m *matchModel) repeat(p *plan.Pattern, done int, then func() bool) bool {
	again := func() bool { return m.once(p, func() bool { return m.repeat(p, done+1, then) }) }
	switch {
	case done < p.Min:
		return again()
	case done == p.Max:
		return then()
	case p.Reluctant:
		return then() || again()
	case p.Sequence == nil && p.Alternatives == nil && p.Max != 1 && m.meets(p.Variable):
		return again()
	}
	return again() || then()
}

func (m *matchModel) once(p *plan.Pattern, then func() bool) bool {
	switch {
	case p.Sequence != nil:
		for _, part := range slices.Backward(p.Sequence) {
			rest := then
			then = func() bool { return m.repeat(part, 0, rest) }
		}
		return then()
	case p.Alternatives != nil:
		return slices.ContainsFunc(p.Alternatives, func(p *plan.Pattern) bool { return m.repeat(p, 0, then) })
	case !m.meets(p.Variable):
		return false
	}
	if m.variables = append(m.variables, p.Variable); then() {
		return true
	}
	m.variables = m.variables[:len(m.variables)-1]
	return false
}

// result returns the output for the match, and how many rows are skipped.
func (m *matchModel) result() (string, int) {
	n := len(m.variables)
	first, last, risen, skip := int64(operatortest.Null), int64(operatortest.Null), int64(operatortest.Null), 1
	if times := m.column(rising, matchTime); len(times) > 1 {
		risen = times[len(times)-2]
	}
	if n > 0 {
		first, last = m.rows[0][matchTime], m.rows[n-1][matchTime]
		backward := slices.Clone(m.variables)
		slices.Reverse(backward)
		skip = map[string]int{
			"next row": 1, "past last row": n, "first": slices.Index(m.variables, m.node.SkipTo),
			"last": (n - 1 - slices.Index(backward, m.node.SkipTo)) % n,
		}[m.node.Skip]
	}
	if skip <= 0 {
		return "22000", 1
	}
	kinds := len(slices.Compact(slices.Sorted(slices.Values(m.column(anyRow, matchValue)))))
	return fmt.Sprintf("(%d,%s,%s,%s,%s,%d)", m.rows[0][matchKey], operatortest.Show(m.sumOfLow()),
		operatortest.Show(first), operatortest.Show(last), operatortest.Show(risen), kinds), skip
}

func modelMatch(node *plan.Match, rows [][]int64) map[string]int64 {
	slices.SortStableFunc(rows, func(a, b []int64) int { return cmp.Compare(a[matchTime], b[matchTime]) })
	partitions, want := map[int64][][]int64{}, map[string]int64{}
	for _, row := range rows {
		partitions[row[matchKey]] = append(partitions[row[matchKey]], row)
	}
	for _, rows := range partitions {
		for previous := int64(operatortest.Null); len(rows) > 0; {
			m, skip := matchModel{node: node, previous: previous, rows: rows}, 1
			if m.repeat(node.Pattern, 0, func() bool { return true }) {
				var output string
				output, skip = m.result()
				want[output]++
			}
			previous, rows = rows[skip-1][matchValue], rows[skip:]
		}
	}
	return want
}

func sequence(parts ...*plan.Pattern) *plan.Pattern {
	return &plan.Pattern{Sequence: parts, Min: 1, Max: 1}
}

func repeated(variable, least, most int) *plan.Pattern {
	return &plan.Pattern{Variable: variable, Min: least, Max: most}
}

func TestMatchEqualsBacktracking(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 5))
		node := &plan.Match{
			Pattern: sequence(randomPattern(random, 1), randomPattern(random, 1), randomPattern(random, 0)),
			Skip:    []string{"next row", "past last row", "first", "last"}[random.IntN(4)],
			SkipTo:  random.IntN(4), Within: random.Int64N(2) * (1 + random.Int64N(25)),
		}
		s, watermark := soloMatch(t, node), int64(-1)
		var kept [][]int64
		for n := range int64(26) {
			row := []int64{random.Int64N(2), n + random.Int64N(4), random.Int64N(7)}
			if s.Push(1, row); row[matchTime] > watermark {
				kept = append(kept, row)
			}
			if random.IntN(3) == 0 && seed%4 > 0 {
				watermark = n + 1
				s.Step(watermark)
				s.Restart()
			}
		}
		if node.Within > 0 {
			s.Step(100)
		} else {
			s.Step(changelog.EndWatermark)
		}
		if got, missing := s.Differences(modelMatch(node, kept)); len(got)+len(missing) > 0 || s.LateRows != 26-len(kept) {
			pattern, _ := json.Marshal(node.Pattern)
			t.Fatalf("seed %d, %s, skip %s, rows %v:\n got %v\nwant %v", seed, pattern, node.Skip, kept, got, missing)
		}
	}
}

func TestMatchWithinKeepsBoundedState(t *testing.T) {
	s := soloMatch(t, &plan.Match{Pattern: sequence(repeated(low, 1, -1), repeated(rising, 1, 1)), Skip: "past last row", Within: 20})
	var early int64
	for n := range int64(10_000) {
		s.Push(1, []int64{0, n, 1}, []int64{n, n, 1})
		if s.Step(n - 3); n == 999 {
			early = s.StateBytes()
		}
	}
	if s.StateBytes() > early*5/4 {
		t.Errorf("state grew from %d to %d bytes", early, s.StateBytes())
	}
}

// Backtracking would take exponential time, and searching from each row quadratic.
func TestAmbiguousPatternTakesLinearTime(t *testing.T) {
	either := &plan.Pattern{Alternatives: []*plan.Pattern{repeated(low, 1, 1), repeated(low, 1, 2), repeated(anyRow, 1, 1)}, Min: 1, Max: -1}
	node := &plan.Match{Pattern: sequence(either, repeated(rising, 1, 1)), Skip: "past last row"}
	s := soloMatch(t, node)
	node.Define[bounded] = nil
	s.Restart()
	for n := range int64(30_000) {
		s.Push(1, []int64{0, n, 1})
		s.Step(n)
	}
	if s.Step(changelog.EndWatermark); len(s.Rows) > 0 {
		t.Errorf("found %v", s.Rows)
	}
}

func TestPatternLimits(t *testing.T) {
	either := &plan.Pattern{Alternatives: []*plan.Pattern{repeated(low, 1, 1), repeated(anyRow, 1, 1)}, Min: 1, Max: -1}
	s := soloMatch(t, &plan.Match{Pattern: sequence(either, repeated(rising, 1, 1), repeated(bounded, 1, 1)), Skip: "next row"})
	for n := range int64(20) {
		s.Push(1, []int64{0, n, -1 << n})
	}
	if s.Step(100); s.Rows["54000"] != 1 {
		t.Errorf("a pattern that tells all subsets apart gave %v", s.Rows)
	}
	either.Min, either.Max = 1<<30, 1<<30
	if _, err := factory.New(s.Context); err == nil {
		t.Error("a huge repetition was accepted")
	}
}
