package function

import (
	"cmp"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/pattern"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register("Patterns", func(f *family) {
		f.add("~~, like", "LIKE: whether all of a string matches a pattern of `%` and `_`.", withPadding(like(false, true))...)
		f.add("!~~", "NOT LIKE.", withPadding(like(false, false))...)
		f.add("~~*, ilike", "ILIKE: LIKE in any case.", withPadding(like(true, true))...)
		f.add("!~~*", "NOT ILIKE.", withPadding(like(true, false))...)
		f.add("like_escape", "The LIKE pattern that an ESCAPE clause stands for.", append2(tText, tText, tText, pattern.AppendLike))
		f.add("similar_to_escape", "The regular expression that a SIMILAR TO pattern stands for.",
			append2(tText, tText, tText, pattern.AppendSimilar).defaults(`\`))
		f.add("~", "Whether a regular expression matches any part of a string.", withPadding(matchOperator("", true))...)
		f.add("!~", "Whether a regular expression matches no part of a string.", withPadding(matchOperator("", false))...)
		f.add("~*", "`~` in any case.", withPadding(matchOperator("i", true))...)
		f.add("!~*", "`!~` in any case.", withPadding(matchOperator("i", false))...)
		f.add("substring", "The first group, or else the whole, of a regular expression's first match.", perSite(substringByRegexp))
		f.add("substring", "The part of a string between the escaped quotes of a SIMILAR pattern.",
			inlined(types{tText.Type, tText.Type, tText.Type}, tText.Type, func(args []*expr.Expr) (*expr.Expr, error) {
				translated, err := expr.Call("similar_to_escape", args[1:]...)
				if err != nil {
					return nil, err
				}
				return expr.Call("substring", args[0], translated)
			}))
		declareRegexpFunctions(f)
		declareFlinkRegexpFunctions(f)
	})
}

// patternCache keeps compiled patterns, and the errors of those that did not compile.
type patternCache[T any] struct {
	compile func(source, flags string) (T, *sqlerr.Error)
	last    *cachedPattern[T]
	known   map[patternKey]*cachedPattern[T]
}

type patternKey struct{ source, flags string }

type cachedPattern[T any] struct {
	patternKey
	compiled T
	err      *sqlerr.Error
}

func (c *patternCache[T]) get(source, flags string) (T, *sqlerr.Error) {
	const capacity = 128
	if c.last == nil || c.last.source != source || c.last.flags != flags {
		if c.last = c.known[patternKey{source, flags}]; c.last == nil {
			if c.known == nil || len(c.known) >= capacity {
				c.known = make(map[patternKey]*cachedPattern[T])
			}
			p := &cachedPattern[T]{patternKey: patternKey{strings.Clone(source), strings.Clone(flags)}}
			p.compiled, p.err = c.compile(p.source, p.flags)
			c.last, c.known[p.patternKey] = p, p
		}
	}
	return c.last.compiled, c.last.err
}

type regexpCache = patternCache[*pattern.Regexp]

// postgresRegexps returns a cache for a function. If that is named, it refuses the flag g.
func postgresRegexps(notGlobal string) *regexpCache {
	return &regexpCache{compile: func(source, flags string) (*pattern.Regexp, *sqlerr.Error) {
		if notGlobal != "" && isGlobal(flags) {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `%s() does not support the "global" option`, notGlobal)
		}
		return pattern.CompilePostgres(source, flags)
	}}
}

func isGlobal(flags string) bool { return strings.Contains(flags, "g") }

func like(ignoreCase, want bool) body {
	b := perSite(func(*expr.Site) body {
		cache := patternCache[*pattern.Like]{compile: func(source, _ string) (*pattern.Like, *sqlerr.Error) {
			if ignoreCase {
				source = strings.ToLower(source)
			}
			return pattern.CompileLike(source)
		}}
		var lowered []byte
		return try2(tText, tText, tBool, func(s, source string) (bool, *sqlerr.Error) {
			if ignoreCase {
				lowered, _ = appendLower(lowered[:0], s)
				s = unsafecast.String(lowered)
			}
			l, err := cache.get(source, "")
			return err == nil && l.Matches(s) == want, err
		})
	})
	b.TotalFor = func(args []*expr.Expr) bool {
		source, ok := literalText(args[1])
		if args[1].Type.Kind == changelog.Array { // for ANY and ALL
			return ok && !strings.Contains(source, `\`)
		}
		return ok && !strings.HasSuffix(source, `\`)
	}
	return b
}

func matchOperator(flags string, want bool) body {
	return perSite(func(*expr.Site) body {
		cache := postgresRegexps("")
		return try2(tText, tText, tBool, func(s, source string) (bool, *sqlerr.Error) {
			matched, err := matches(cache, s, source, flags)
			return matched == want, err
		})
	})
}

func matches(cache *regexpCache, s, source, flags string) (bool, *sqlerr.Error) {
	re, err := cache.get(source, flags)
	if err != nil {
		return false, err
	}
	matched := re.Matches(s)
	return matched, re.Err()
}

// firstGroup returns a group of the first match, or NULL.
func firstGroup(re *pattern.Regexp, s string, group int) (string, *sqlerr.Error) {
	text, err := orNull(re.Find(s, 0).Group(s, group))
	return text, cmp.Or(re.Err(), err)
}

func substringByRegexp(*expr.Site) body {
	cache := postgresRegexps("")
	return try2(tText, tText, tText, func(s, source string) (string, *sqlerr.Error) {
		re, err := cache.get(source, "")
		if err != nil {
			return "", err
		}
		return firstGroup(re, s, min(re.Groups(), 1))
	})
}

func declareFlinkRegexpFunctions(f *family) {
	withCache := func(build func(*regexpCache) body) body {
		return perSite(func(*expr.Site) body {
			return build(&regexpCache{compile: func(source, _ string) (*pattern.Regexp, *sqlerr.Error) { return pattern.Compile(source) }})
		})
	}
	f.add("regexp", "Whether a Java regular expression matches any part of a string (Flink).", withCache(func(cache *regexpCache) body {
		return try2(tText, tText, tBool, func(s, source string) (bool, *sqlerr.Error) { return matches(cache, s, source, "") })
	}))
	f.add("regexp_extract", "A group of a Java regular expression's first match, or NULL; 0 is the whole (Flink).",
		withCache(func(cache *regexpCache) body {
			return try3(tText, tText, tInt4, tText, func(s, source string, group int64) (string, *sqlerr.Error) {
				re, err := cache.get(source, "")
				if err != nil {
					return "", err
				}
				return firstGroup(re, s, int(group))
			}).defaults("0")
		}))
	f.add("regexp_extract_all", "A group of each match of a Java regular expression (Flink).", withCache(func(cache *regexpCache) body {
		return append3(tText, tText, tInt4, tTextArray, func(dst []byte, s, source string, group int64) ([]byte, *sqlerr.Error) {
			re, err := cache.get(source, "")
			if err != nil {
				return nil, err
			}
			start := len(dst)
			for m := re.Find(s, 0); m != nil && len(dst)-start <= changelog.MaxValueBytes; m = re.Find(s, m.Resume(s)) {
				dst = appendGroup(dst, m, s, int(group))
			}
			dst, err = orNull(dst, group >= 0 && int(group) <= re.Groups())
			return dst, cmp.Or(re.Err(), err)
		}).defaults("1")
	}))
}

// appendGroup appends a group as an array's element.
func appendGroup(dst []byte, m pattern.Match, s string, group int) []byte {
	if text, ok := m.Group(s, group); ok {
		return appendElement(dst, text)
	}
	return changelog.AppendNull(dst)
}

func appendElement(dst []byte, s string) []byte {
	return changelog.AppendSpan(dst, unsafecast.Bytes(s))
}
