package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// checkEngines compares what the backtracker finds from each place in s with what the simulator and the dissector do.
func checkEngines(t *testing.T, r *Regexp, source, s string) {
	t.Helper()
	for from := range s {
		got := slices.Clone(r.Find(s, from))
		if r.tree.refers || r.Err() != nil {
			return
		}
		want := got
		// Java's choices can differ between the two in a loop whose body can be empty.
		if !r.extended && (r.prefer != firstListed || len(r.working) == r.captured) {
			want = r.findSlowly(s, from, r.prefer)
		}
		if want != nil && r.prefer != firstListed {
			want = r.dissect(s, append(r.found[:0], want...))
		}
		if !slices.Equal(got, want) && r.Err() == nil || r.Matches(s) != (r.Find(s, 0) != nil) && r.Err() == nil {
			t.Fatalf("%q in %q from %d, preference %v: got %v, want %v", source, s, from, r.prefer, got, want)
		}
	}
}

func checkBothSyntaxes(t *testing.T, source, s string) {
	t.Helper()
	if r, err := Compile(source); err == nil {
		checkEngines(t, r, source, s)
	}
	if r, err := compilePostgres(source); err == nil {
		checkEngines(t, r, source, s)
	}
}

func randomRegexp(rng *rand.Rand, depth int, more ...string) string {
	atoms := []string{"a", "b", "ab", "é", "&", ".", "[ab]", "[^a]", "[^&]", `\w`, `[^é]`, "^", "$", "", "[é-ü]", "a*", "b?", ".*", ".*?", "(a|ab)"}
	if atoms = append(atoms, more...); depth == 0 {
		return atoms[rng.IntN(len(atoms))]
	}
	sub := randomRegexp(rng, rng.IntN(depth), more...)
	switch rng.IntN(6) {
	case 0:
		return "(" + sub + "|" + randomRegexp(rng, depth-1, more...) + ")"
	case 1:
		return "(" + sub + ")"
	case 2, 3:
		return []string{"(", "(?:"}[rng.IntN(2)] + sub + ")" + []string{"*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?", "{1,1}?"}[rng.IntN(10)]
	}
	return sub + randomRegexp(rng, depth-1, more...) + randomRegexp(rng, depth-1, more...)
}

func randomText(rng *rand.Rand, alphabet string, most int) string {
	letters := []rune(alphabet)
	text := make([]rune, rng.IntN(most))
	for i := range text {
		text[i] = letters[rng.IntN(len(letters))]
	}
	return string(text)
}

func TestEnginesAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkBothSyntaxes(t, randomRegexp(rng, 1+rng.IntN(4)), randomText(rng, "aaaabbb&é\n", 10))
	}
}

func TestCommonExpressionsAreNotDissected(t *testing.T) {
	for _, source := range []string{
		`^https?://(?:www\.)?([^/]+)/.*$`, `(^|&)id=([^&]*)`, `^(.*)/(.*?)\.(\w+)$`, `(\d+(\.\d+)?)\s*(kg|g)`, `"(GET|POST|PUT) (\S+)`, `(\d{1,3}\.){3}`,
	} {
		if r, _ := compilePostgres(source); r.dissects {
			t.Error(source)
		}
	}
}

func TestMatchWithOnePathIsNotDissected(t *testing.T) {
	for source, s := range map[string]string{
		`(http|https)://([^/]+)`: "see https://a.b/c", `^(\S+) (\S+) (.*)?$`: "a b c d", `([\w.]+)@((\w+\.)+\w+)`: "a.b@c.d.e",
	} {
		if r, _ := compilePostgres(source); !r.dissects || r.Find(s, 0) == nil || r.slow != nil {
			t.Error(source)
		}
	}
}

// FuzzRegexp gives each expression to both parsers.
func FuzzRegexp(f *testing.F) {
	f.Add(`(^|&)id=([^&]*)`, "x&id=4&y")
	f.Add(`(?i)(\w+)@(é|ab)*?\b`, "To A@abé")
	f.Add(`(?x)(?<n>[\p{L}&&[^\x{61}]]) \Q.\E\k<n>\0101`, "b.bA")
	f.Add(`***:(?nx)[[:<:]](a|\u00e9){1,2}? (?#c)[^\d-]\101`, "aé.A")
	f.Add(`a|ab{1,2}.*c$`, "abbxc")
	f.Add(`(?<![é[:digit:]])(a*)*(?=\1(b))\y`, "éaab a")
	f.Fuzz(func(t *testing.T, source, s string) {
		if utf8.ValidString(s) && utf8.ValidString(source) && len(s) < 40 {
			checkBothSyntaxes(t, source, s)
		}
	})
}

func TestBacktrackingStaysLinear(t *testing.T) {
	s := strings.Repeat("a", 20_000) + "!b"
	for _, source := range []string{`(a+)+b`, `(a|aa)+b`, `a+a*a*a*b`, `(\w+\s?)+b$`, `\b(a*)*\Bb`} {
		r, _ := Compile(source)
		if r.Matches(s) || r.Err() != nil || r.slow == nil {
			t.Errorf("%q matched, or did not fall back", source)
		}
	}
}

func TestDissectingStaysLinear(t *testing.T) {
	s := strings.Repeat("ab,", 50_000)
	for _, source := range []string{`^(?:(.*?,)*)$`, `^(a|ab|b,|,)+$`, `^(a|ab)(.*)(b?,)$`} {
		if r, _ := compilePostgres(source); !r.dissects || r.Find(s, 0) == nil {
			t.Errorf("%q: %v", source, r.Err())
		}
	}
}

func TestExtendedSearchGivesUp(t *testing.T) {
	r, _ := Compile(`(a+)+(?=b)`)
	if r.Matches(strings.Repeat("a", 100)) || r.Err() != errGaveUp {
		t.Error("the search did not give up")
	}
	if !r.Matches("ab") || r.Err() != nil {
		t.Error("the next search failed too")
	}
}

func TestLargeSearchGivesUp(t *testing.T) {
	r, _ := compilePostgres(strings.Repeat("(a?)", 1000) + "[bc]")
	if r.Matches(strings.Repeat("a", 20_000)) || r.Err() != errGaveUp {
		t.Error("the search did not give up")
	}
	if !r.Matches("ab") || r.Err() != nil {
		t.Error("the next search failed too")
	}
}

func TestJavaGroupsCaptureInLookaround(t *testing.T) {
	r, _ := Compile(`(?<=(\d))x(?=(y+))(y)`)
	if got, want := r.Find("x1xyy", 0), (Match{2, 4, 1, 2, 3, 5, 3, 4}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJavaEscapes(t *testing.T) {
	r, _ := Compile(`^\p{Alpha}[\p{Digit}\]]+\h\u00e9\Q\h\E\Z`)
	if !r.Matches("a1] é\\h\n") || r.Matches("é1] é\\h") {
		t.Error("the escapes are misread")
	}
}

func TestRefusals(t *testing.T) {
	for source, code := range map[string]sqlerr.Code{
		`(a`:      sqlerr.InvalidRegularExpression,
		`[a`:      sqlerr.InvalidRegularExpression,
		`a\`:      sqlerr.InvalidRegularExpression,
		`(?z)a`:   sqlerr.InvalidRegularExpression,
		`(a)\2`:   sqlerr.InvalidRegularExpression,
		`[[.a.]]`: sqlerr.FeatureNotSupported,
		strings.Repeat("(", 900) + strings.Repeat(")", 900): sqlerr.InvalidRegularExpression,
		strings.Repeat("a{255}", 2000):                      sqlerr.InvalidRegularExpression,
	} {
		if _, err := compilePostgres(source); err == nil || err.Code != code {
			t.Errorf("%.20q: got %v, want %s", source, err, code)
		}
	}
}

func FuzzSimilar(f *testing.F) {
	f.Add(`%#"(a|b)_#"[^]%[:alpha:]]*`, "#", "xab1")
	f.Fuzz(func(t *testing.T, similar, escape, s string) {
		source, err := AppendSimilar(nil, similar, escape)
		if err == nil && utf8.ValidString(s) && len(s) < 40 {
			if r, err := compilePostgres(string(source)); err == nil {
				checkEngines(t, r, string(source), s)
			}
		}
	})
}

func checkLike(t *testing.T, source, s string) {
	t.Helper()
	l, err := CompileLike(source)
	if err != nil {
		return
	}
	model := regexp.MustCompile(`(?s)\\?.`).ReplaceAllStringFunc(source, func(token string) string {
		if wildcard, ok := map[string]string{"%": ".*", "_": "."}[token]; ok {
			return wildcard
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	if want := regexp.MustCompile("(?s)^" + model + "$").MatchString(s); l.Matches(s) != want {
		t.Fatalf("%q LIKE %q: want %v", s, source, want)
	}
}

func TestLikeMatchesModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 4000 {
		checkLike(t, randomText(rng, `aé%%_\`, 7), randomText(rng, "aaé%", 7))
	}
}

func FuzzLike(f *testing.F) {
	f.Add(`a%_\%b`, "axé%b")
	f.Fuzz(func(t *testing.T, source, s string) {
		if utf8.ValidString(s) && utf8.ValidString(source) {
			checkLike(t, source, s)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	const source, s = `(^|&)session=([^&]*)`, "https://www.example.com/shop/cart/items/item.htm?query=1&session=163053568"
	b.Run("ours", func(b *testing.B) {
		r, _ := Compile(source)
		for b.Loop() {
			r.Find(s, 0)
		}
	})
	b.Run("standard", func(b *testing.B) {
		r := regexp.MustCompile(source)
		for b.Loop() {
			r.FindStringSubmatchIndex(s)
		}
	})
}
