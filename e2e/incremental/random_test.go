package incremental

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the first seed of TestRandom")
	seeds      = flag.Uint64("seeds", 8, "the number of seeds that TestRandom runs")
	shrinkTime = flag.Duration("shrink", 30*time.Second, "the time to spend on shrinking each failure")
)

// scenario is all that a seed decides.
type scenario struct {
	workers string
	// large says that it has a table of thousands of rows.
	large  bool
	script []string
	trees  []*choices
}

func newScenario(seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	c := &chooser{random: random, at: &choices{}}
	workers := func() string { return c.word("1", "2", "3", "4") }
	s := scenario{workers: workers(), large: seed%8 == 0}
	queries, steps, tables := 20, 10, smallTables
	change := func() string { return c.change(oneOf(c, smallTables)) }
	if s.large {
		queries, steps, tables = 8, 5, append(slices.Clone(tables), largeTable)
		change = func() string { return c.word(c.changeLarge(), c.changeLarge(), c.change(oneOf(c, smallTables))) }
	}
	for _, t := range tables {
		s.script = append(s.script, t.create())
		if c.oneIn(2) {
			s.script = append(s.script, c.createIndex(t.relation))
		}
		if t.cost == largeCost && !c.oneIn(3) {
			s.script = append(s.script, c.fillLarge())
		} else if !c.oneIn(12) {
			s.script = append(s.script, c.insert(t, 6+c.pick(7)))
		}
	}
	s.script = append(s.script, createViews, compareNow)
	for range steps {
		for range 1 + c.pick(2) {
			if c.oneIn(2) {
				s.script = append(s.script, c.transaction(change)...)
			} else {
				s.script = append(s.script, change())
			}
		}
		if c.oneIn(8) {
			s.script = append(s.script, "CHECKPOINT")
		}
		if c.oneIn(8) {
			s.script = append(s.script, restartWith+workers())
		}
		s.script = append(s.script, compareNow)
	}
	for range queries {
		s.trees = append(s.trees, &choices{})
		randomQuery(&chooser{random: random, at: s.trees[len(s.trees)-1]}, "", s.large)
	}
	return s
}

func (s scenario) queries() []query {
	queries := make([]query, len(s.trees))
	for i, tree := range s.trees {
		queries[i] = randomQuery(&chooser{at: tree}, "q"+strconv.Itoa(i), s.large)
	}
	return queries
}

func (s scenario) String() string {
	lines := []string{"-- workers: " + s.workers}
	for _, sql := range s.script {
		if sql != createViews {
			lines = append(lines, sql)
			continue
		}
		for _, q := range s.queries() {
			lines = append(lines, q.create()...)
		}
	}
	return strings.Join(lines, ";\n")
}

func TestRandom(t *testing.T) {
	postgres := reference(t, 5*time.Second)
	var queries, compared, confirmed, empty int
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run("seed="+strconv.FormatUint(seed, 10), func(t *testing.T) {
			s := newScenario(seed)
			r := newRunner(t, postgres, s.workers)
			if f := r.run(s.script, s.queries()); f != nil {
				s, f = shrink(r, s, f)
				t.Fatalf("%s: %v\n%s", f.check, f.err, s)
			}
			queries, compared, confirmed, empty = queries+len(s.trees), compared+r.compared, confirmed+r.confirmed, empty+r.empty
		})
	}
	t.Logf("seeds %d to %d: %d queries gave %d right answers, of which %d were empty and PostgreSQL confirmed %d",
		*firstSeed, *firstSeed+*seeds-1, queries, compared, empty, confirmed)
}

// shrinker holds the smallest scenario so far that fails as the first did.
type shrinker struct {
	*runner
	best     scenario
	fault    *fault
	deadline time.Time
}

func shrink(r *runner, s scenario, f *fault) (scenario, *fault) {
	k := &shrinker{runner: r, best: s, fault: f, deadline: time.Now().Add(*shrinkTime)}
	k.best.script = s.script[:f.line+1]
	for i, q := range s.queries() {
		if alone := k.best; f.query == "" || f.query == q.name {
			if alone.trees = s.trees[i : i+1]; k.try(alone) {
				break
			}
		}
	}
	for size := 0; size != len(k.best.String()); {
		size = len(k.best.String())
		k.shrinkScript()
		for _, tree := range k.best.trees {
			k.shrinkTree(tree)
		}
	}
	return k.best, k.fault
}

func (k *shrinker) try(s scenario) bool {
	if time.Now().After(k.deadline) {
		return false
	}
	if k.server.Flags[1] != s.workers {
		k.restart(s.workers)
	}
	f := k.run(s.script, s.queries())
	if f == nil || f.check != k.fault.check || testserver.Code(f.err) != testserver.Code(k.fault.err) {
		return false
	}
	s.script = s.script[:f.line+1]
	k.best, k.fault = s, f
	return true
}

// shrinkScript drops runs of statements, but no table's definition.
func (k *shrinker) shrinkScript() {
	for n := len(k.best.script) / 2; n > 0; n /= 2 {
		for end := len(k.best.script) - 1; end > 0; end = min(end-n, len(k.best.script)-1) {
			s, start := k.best, max(end-n, 0)
			kept := slices.DeleteFunc(slices.Clone(s.script[start:end]), func(sql string) bool {
				return sql != createViews && !strings.HasPrefix(sql, "CREATE TABLE")
			})
			if len(kept) < end-start {
				s.script = slices.Concat(s.script[:start], kept, s.script[end:])
				k.try(s)
			}
		}
	}
}

func (k *shrinker) shrinkTree(tree *choices) {
	before, tried := k.best.String(), map[string]bool{}
	for range tree.cuts() {
		after := k.best.String()
		if len(after) < len(before) && !tried[after] && k.try(k.best) {
			k.shrinkTree(tree)
			return
		}
		tried[after] = true
	}
	for _, part := range tree.parts {
		k.shrinkTree(part)
	}
}
