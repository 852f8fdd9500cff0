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

// checkAgainstStandard compares every match in s, both first-listed and longest, with the standard library's.
func checkAgainstStandard(t *testing.T, source, s string) {
	t.Helper()
	for _, postgres := range []bool{false, true} {
		r, err := compile(source, postgres)
		standard, standardErr := regexp.Compile(source)
		if err != nil {
			if standardErr == nil && err != errTooComplex && !strings.Contains(source, "<_") {
				t.Fatalf("%q: %v", source, err)
			}
			return
		}
		if r.extended || r.prefer == shortest {
			r.Find(s, 0)
			continue
		}
		if r.prefer == longest {
			standard.Longest()
		}
		if got, want := r.Find(s, 0), standard.FindStringSubmatchIndex(s); !slices.Equal(got, want) {
			t.Fatalf("%q in %q, preference %v: got %v, want %v", source, s, r.prefer, got, want)
		}
		for from := range s {
			if got, want := slices.Clone(r.Find(s, from)), r.findSlowly(s, from); !slices.Equal(got, want) {
				t.Fatalf("%q in %q from %d, preference %v: got %v, want %v", source, s, from, r.prefer, got, want)
			}
		}
	}
}

func randomRegexp(rng *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "ab", "é", "&", ".", "[ab]", "[^a]", "[^&]", `\w`, `[^é]`, "^", "$", `\b`, "(?i:k)", "(?m:^)", "", "[é-ü]"}
	if depth == 0 {
		return atoms[rng.IntN(len(atoms))]
	}
	sub := randomRegexp(rng, rng.IntN(depth))
	switch rng.IntN(6) {
	case 0:
		return "(" + sub + "|" + randomRegexp(rng, depth-1) + ")"
	case 1:
		return "(" + sub + ")"
	case 2, 3:
		return "(?:" + sub + ")" + []string{"*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}"}[rng.IntN(8)]
	}
	return sub + randomRegexp(rng, depth-1) + randomRegexp(rng, depth-1)
}

func randomText(rng *rand.Rand, alphabet string, most int) string {
	letters := []rune(alphabet)
	text := make([]rune, rng.IntN(most))
	for i := range text {
		text[i] = letters[rng.IntN(len(letters))]
	}
	return string(text)
}

func TestRegexpMatchesStandard(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1200 {
		checkAgainstStandard(t, randomRegexp(rng, 4), randomText(rng, "aaabb&é\nK\u212a", 14))
	}
}

func FuzzRegexp(f *testing.F) {
	f.Add(`(^|&)id=([^&]*)`, "x&id=4&y")
	f.Add(`(?i)(\w+)@(é|ab)*?\b`, "To A@abé")
	f.Add(`a|ab{1,2}.*c$`, "abbxc")
	f.Add(`(?<![é[:digit:]])(a*)*(?=\1(b))\y`, "éaab a")
	f.Fuzz(func(t *testing.T, source, s string) {
		if !utf8.ValidString(s) || !utf8.ValidString(source) || len(s) > 100 {
			return
		}
		checkAgainstStandard(t, source, s)
		if r, err := Compile(source); err == nil {
			r.Find(s, 0)
		}
		if r, err := CompilePostgres(source, "x"); err == nil {
			r.Find(s, 0)
		}
	})
}

func TestBacktrackingStaysLinear(t *testing.T) {
	s := strings.Repeat("a", 20_000) + "!b"
	for _, source := range []string{`(a+)+b`, `(a|aa)+b`, `a+a*a*a*b`, `(\w+\s?)+b$`} {
		r, _ := Compile(source)
		if r.Matches(s) || r.standard == nil {
			t.Errorf("%q matched, or did not fall back", source)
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
		strings.Repeat("a{1000}", 900):                      sqlerr.InvalidRegularExpression,
	} {
		if _, err := CompilePostgres(source, ""); err == nil || err.Code != code {
			t.Errorf("%.20q: got %v, want %s", source, err, code)
		}
	}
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
