package function

import (
	"cmp"
	"net/url"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func declareSplitting(f *family) {
	text := tText.Type
	f.add("split_part", "The nth part between delimiters, from 1, or from the end if n is negative.", try3(tText, tText, tInt4, tText, splitPart))
	f.add("split_index", "The nth part between delimiters, from 0, or NULL. The delimiter may be a code point (Flink).",
		inlined(types{tText.Type, tInt4.Type, tInt4.Type}, tText.Type, func(args []*expr.Expr) (*expr.Expr, error) {
			delimiter, err := expr.Call("chr", args[1])
			if err != nil {
				return nil, err
			}
			return expr.Call("split_index", args[0], delimiter, args[2])
		}),
		try3(tText, tText, tInt4, tText, func(s, delimiter string, n int64) (string, *sqlerr.Error) {
			part, ok := nthPart(s, delimiter, int(n))
			return orNull(part, ok && s != "")
		}).total())
	const doc = "The parts between delimiters, or the characters if the delimiter is NULL. Parts equal to the third argument become NULL."
	for _, params := range []types{{text, text}, {text, text, text}} {
		f.add("string_to_array", doc, rowwise(params, tTextArray.Type, splitToArray).takesNulls())
		f.add("string_to_table", doc, generated(params, text, splitToTable).takesNulls())
	}
	f.add("split", "The parts between delimiters, or the characters if the delimiter is empty (Flink).",
		append2(tText, tText, tTextArray, func(dst []byte, s, delimiter string) ([]byte, *sqlerr.Error) {
			for part := range strings.SplitSeq(s, delimiter) {
				dst = appendElement(dst, part)
			}
			return dst, nil
		}).total())
	f.add("str_to_map", "A map from pairs in a string. Both delimiters are regular expressions (Flink).",
		rowwise(types{text, text, text}, changelog.MapOf(text, text), stringToMap).defaults(",", "="))
	urlPart := func(s, part string) (string, *sqlerr.Error) { return orNull(partOfURL(s, part)) }
	f.add("parse_url", "The HOST, PATH, QUERY, REF, PROTOCOL, AUTHORITY, FILE or USERINFO of a URL, or one key of its QUERY (Flink).",
		try2(tText, tText, tText, urlPart).total(), try3(tText, tText, tText, tText, queryValue).total())
}

// nthPart returns a part between delimiters, counted from 0.
func nthPart(s, delimiter string, n int) (part string, ok bool) {
	switch {
	case n < 0 || delimiter == "":
		return s, n == 0
	case len(delimiter) == 1 && n > 0:
		at := nthByte(s, delimiter[0], n)
		if s = s[at+1:]; at < 0 {
			return "", false
		}
	default:
		for range n {
			if _, s, ok = strings.Cut(s, delimiter); !ok {
				return "", false
			}
		}
	}
	if end := strings.Index(s, delimiter); end >= 0 {
		return s[:end], true
	}
	return s, true
}

func splitPart(s, delimiter string, n int64) (string, *sqlerr.Error) {
	switch {
	case n == 0:
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "field position must not be zero")
	case n < 0 && delimiter == "":
		n = -n
	case n < 0:
		n += int64(strings.Count(s, delimiter)) + 2
	}
	if part, ok := nthPart(s, delimiter, int(n-1)); ok {
		return part, nil
	}
	return "", nil
}

// splitter yields the parts for string_to_array and string_to_table.
type splitter struct {
	rest, delimiter, null string
	byCharacter, hasNull  bool
	done                  bool
}

func (s *splitter) open(args []*changelog.Vector, i int) *sqlerr.Error {
	if args[0].IsNull(i) {
		return expr.ErrNull
	}
	*s = splitter{rest: args[0].Text(i), delimiter: args[1].Text(i), byCharacter: args[1].IsNull(i)}
	if s.done, s.hasNull = s.rest == "", len(args) > 2 && !args[2].IsNull(i); s.hasNull {
		s.null = args[2].Text(i)
	}
	return nil
}

func (s *splitter) next(out []*changelog.Vector) bool {
	part, more := s.rest, false
	switch {
	case s.done:
		return false
	case s.byCharacter:
		size := skipCharacters(s.rest, 1)
		part, s.rest, more = s.rest[:size], s.rest[size:], size < len(s.rest)
	case s.delimiter != "":
		part, s.rest, more = strings.Cut(s.rest, s.delimiter)
	}
	if s.done = !more; s.hasNull && part == s.null {
		out[0].AppendNull()
	} else {
		out[0].AppendText(part)
	}
	return true
}

func splitToTable(*expr.Site) expr.Generator {
	var s splitter
	return expr.Generator{Open: s.open, Next: s.next}
}

func splitToArray(site *expr.Site) rowFunc {
	var s splitter
	parts := changelog.NewParts(site.Result)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		if err := s.open(args, i); err != nil {
			return err
		}
		parts[0].Reset()
		for !s.done {
			s.next(parts)
		}
		out.AppendPacked(parts)
		return nil
	}
}

func stringToMap(site *expr.Site) rowFunc {
	pairs, separators := &search{cache: postgresRegexps("")}, postgresRegexps("")
	parts := changelog.NewParts(site.Result)
	return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		separator, err := separators.get(args[2].Text(i), "")
		if err == nil {
			err = pairs.open(args, i)
		}
		if err != nil {
			return err
		}
		keys, values := parts[0], parts[1]
		keys.Reset()
		values.Reset()
		for pair, ok := pairs.nextPart(); ok; pair, ok = pairs.nextPart() {
			if m := separator.Find(pair, 0); m != nil {
				keys.AppendText(pair[:m[0]])
				values.AppendText(pair[m[1]:])
			} else if pair != "" {
				keys.AppendText(pair)
				values.AppendNull()
			}
		}
		if err := cmp.Or(pairs.re.Err(), separator.Err()); err != nil {
			return err
		}
		return expr.AppendMap(out, keys, values)
	}
}

// partOfURL returns a part as it is written, with its escapes.
func partOfURL(s, part string) (string, bool) {
	rest, ref, hasRef := strings.Cut(s, "#")
	protocol, rest, absolute := strings.Cut(rest, "://")
	if !absolute || protocol == "" || strings.ContainsAny(protocol, "/?") {
		return "", false
	}
	authority, file := rest, ""
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		authority, file = rest[:end], rest[end:]
	}
	path, query, hasQuery := strings.Cut(file, "?")
	userEnd := strings.LastIndexByte(authority, '@')
	switch part {
	case "HOST":
		return (&url.URL{Host: authority[userEnd+1:]}).Hostname(), true
	case "PATH":
		return path, true
	case "QUERY":
		return query, hasQuery
	case "REF":
		return ref, hasRef
	case "PROTOCOL":
		return strings.ToLower(protocol), true
	case "AUTHORITY":
		return authority, true
	case "FILE":
		return file, true
	case "USERINFO":
		return authority[:max(userEnd, 0)], userEnd >= 0
	}
	return "", false
}

func queryValue(s, part, key string) (string, *sqlerr.Error) {
	if query, ok := partOfURL(s, part); ok && part == "QUERY" {
		for pair := range strings.SplitSeq(query, "&") {
			if name, value, found := strings.Cut(pair, "="); found && name == key {
				return value, nil
			}
		}
	}
	return "", expr.ErrNull
}
