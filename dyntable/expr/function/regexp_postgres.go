package function

import (
	"cmp"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/pattern"
	"streamsql/internal/sqlerr"
)

func declareRegexpFunctions(f *family) {
	text, integer := tText.Type, tInt4.Type
	f.add("regexp_like", "Whether a regular expression matches any part of a string.",
		searching("regexp_like", tBool.Type, "flags", func(out *changelog.Vector, q *search) *sqlerr.Error {
			out.AppendBool(q.re.Matches(q.text))
			return nil
		}))
	f.add("regexp_match", "The groups of the first match, or NULL.",
		searching("regexp_match", tTextArray.Type, "flags", func(out *changelog.Vector, q *search) *sqlerr.Error {
			switch m := q.next(); {
			case m == nil:
				return expr.ErrNull
			case groupBytes(m) > changelog.MaxValueBytes:
				return changelog.ErrTooLarge
			default:
				q.appendGroups(out, m)
				return nil
			}
		}))
	f.add("regexp_count", "The number of matches.", searching("regexp_count", integer, "start flags", countMatches))
	f.add("regexp_substr", "The nth match, or a group of it.", searching("regexp_substr", text, "start n flags subexpr", nthSubstring))
	f.add("regexp_instr", "Where the nth match, or a group of it, starts; or with endoption 1, what follows it.",
		searching("regexp_instr", integer, "start n endoption flags subexpr", nthPosition))
	f.add("regexp_replace", "Replaces the first match, the nth, or with the flag g or an n of 0 all. `\\1` is a group and `\\&` the match.",
		searching("", text, "replacement flags", replaceMatches).defaults(""),
		searching("", text, "replacement start", replaceMatches).defaults(),
		searching("", text, "replacement start n flags", replaceMatches).defaults(""))
	f.add("regexp_split_to_array", "The parts of a string between matches.",
		searching("regexp_split_to_array", tTextArray.Type, "flags", func(out *changelog.Vector, q *search) *sqlerr.Error {
			start := len(out.Data)
			for part, ok := q.nextPart(); ok; part, ok = q.nextPart() {
				out.Data = appendElement(out.Data, part)
			}
			out.EndSpan(start)
			return nil
		}))
	f.add("regexp_split_to_table", "The parts of a string between matches, as rows.",
		searchingSet("regexp_split_to_table", text, func(out *changelog.Vector, q *search) bool {
			part, ok := q.nextPart()
			if ok {
				out.AppendText(part)
			}
			return ok
		}))
	f.add("regexp_matches", "The groups of the first match, or with the flag g of each, as rows.",
		searchingSet("", tTextArray.Type, func(out *changelog.Vector, q *search) bool {
			if q.at > 0 && !isGlobal(q.flags) {
				return false
			}
			m := q.next()
			if m != nil {
				q.appendGroups(out, m)
			}
			return m != nil
		}))
}

// search is one row's arguments for a regexp_ function, and its progress.
type search struct {
	cache *regexpCache
	// names are those of the parameters after the string and the pattern.
	names []string

	re                       *pattern.Regexp
	text, flags, replacement string
	// n is -1 if the function has no such parameter.
	n, group, endOption int
	// at is where the next match is looked for, and cut where the next part starts.
	at, cut int
}

func searchSignature(names []string) (params types, defaults []string) {
	params = types{tText.Type, tText.Type}
	for _, name := range names {
		switch name {
		case "flags", "replacement":
			params, defaults = append(params, tText.Type), append(defaults, "")
		case "start", "n":
			params, defaults = append(params, tInt4.Type), append(defaults, "1")
		default:
			params, defaults = append(params, tInt4.Type), append(defaults, "0")
		}
	}
	return params, defaults
}

func searching(notGlobal string, result changelog.Type, parameters string, fn func(*changelog.Vector, *search) *sqlerr.Error) body {
	names := strings.Fields(parameters)
	params, defaults := searchSignature(names)
	return rowwise(params, result, func(*expr.Site) rowFunc {
		q := &search{cache: postgresRegexps(notGlobal), names: names}
		return func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
			if err := q.open(args, i); err != nil {
				return err
			}
			err := fn(out, q)
			return cmp.Or(q.re.Err(), err)
		}
	}).named(append([]string{"string", "pattern"}, names...)...).defaults(defaults...)
}

func searchingSet(notGlobal string, result changelog.Type, next func(*changelog.Vector, *search) bool) body {
	names := []string{"flags"}
	params, defaults := searchSignature(names)
	return generated(params, result, func(*expr.Site) expr.Generator {
		q := &search{cache: postgresRegexps(notGlobal), names: names}
		return expr.Generator{Open: q.openSet, Next: func(out []*changelog.Vector) bool { return next(out[0], q) }}
	}).named("string", "pattern", "flags").defaults(defaults...)
}

func (q *search) open(args []*changelog.Vector, i int) (err *sqlerr.Error) {
	*q = search{cache: q.cache, names: q.names, text: args[0].Text(i), n: -1}
	for k, name := range q.names {
		arg := args[2+k]
		number, valid := int(arg.Words[i]), true
		switch name {
		case "flags":
			q.flags = arg.Text(i)
		case "replacement":
			q.replacement = arg.Text(i)
		case "start":
			if q.at, valid = skipCharacters(q.text, number-1), number > 0; q.at == len(q.text) && number-1 > characterCount(q.text) {
				q.at++
			}
		case "n":
			q.n, valid = number, number > 0 || number == 0 && q.names[0] == "replacement"
		case "endoption":
			q.endOption, valid = number, number == 0 || number == 1
		case "subexpr":
			q.group, valid = number, number >= 0
		}
		if !valid {
			return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, number)
		}
	}
	q.re, err = q.cache.get(args[1].Text(i), q.flags)
	return err
}

// openSet is open for a set. Its rows cannot fail one by one, so searches that may give up, or whose groups may be too large, are tried first.
func (q *search) openSet(args []*changelog.Vector, i int) *sqlerr.Error {
	if err := q.open(args, i); err != nil || !q.re.MayGiveUp() && len(q.text)*q.re.Groups() <= changelog.MaxValueBytes {
		return err
	}
	for m := q.next(); m != nil; m = q.next() {
		if groupBytes(m) > changelog.MaxValueBytes {
			return changelog.ErrTooLarge
		}
	}
	q.at = 0
	return q.re.Err()
}

func (q *search) next() pattern.Match {
	m := q.re.Find(q.text, q.at)
	if q.at = len(q.text) + 1; m != nil {
		q.at = m.Resume(q.text)
	}
	return m
}

// nth returns the chosen group of the nth match, as the group 0 of the result.
func (q *search) nth() pattern.Match {
	m := q.next()
	for n := 1; n < q.n && m != nil; n++ {
		m = q.next()
	}
	group := q.group
	if group == 1 && q.re.Groups() == 0 {
		group = 0
	}
	if _, ok := m.Group(q.text, group); !ok {
		return nil
	}
	return m[2*group:]
}

// groupBytes is the size of a match's groups, which may overlap.
func groupBytes(m pattern.Match) (size int) {
	for i := 2; i+1 < len(m); i += 2 {
		size += max(m[i+1]-m[i], 0)
	}
	return size
}

func (q *search) appendGroups(out *changelog.Vector, m pattern.Match) {
	start := len(out.Data)
	for group := min(q.re.Groups(), 1); group <= q.re.Groups(); group++ {
		out.Data = appendGroup(out.Data, m, q.text, group)
	}
	out.EndSpan(start)
}

// nextPart ignores an empty match at either end of the text or right after another match.
func (q *search) nextPart() (part string, ok bool) {
	if q.cut > len(q.text) {
		return "", false
	}
	for m := q.next(); m != nil; m = q.next() {
		if m[0] < len(q.text) && m[1] > q.cut {
			part, q.cut = q.text[q.cut:m[0]], m[1]
			return part, true
		}
	}
	part, q.cut = q.text[q.cut:], len(q.text)+1
	return part, true
}

func countMatches(out *changelog.Vector, q *search) *sqlerr.Error {
	var count int64
	for q.next() != nil {
		count++
	}
	out.AppendInt(count)
	return nil
}

func nthSubstring(out *changelog.Vector, q *search) *sqlerr.Error {
	text, err := orNull(q.nth().Group(q.text, 0))
	out.AppendText(text)
	return err
}

func nthPosition(out *changelog.Vector, q *search) *sqlerr.Error {
	position := 0
	if m := q.nth(); m != nil {
		position = characterCount(q.text[:m[q.endOption]]) + 1
	}
	out.AppendInt(int64(position))
	return nil
}

func replaceMatches(out *changelog.Vector, q *search) *sqlerr.Error {
	wanted := q.n
	if wanted < 0 {
		wanted = int(bit(!isGlobal(q.flags)))
	}
	start := len(out.Data)
	for n := 1; wanted == 0 || n <= wanted; n++ {
		m := q.next()
		if m == nil {
			break
		}
		if n >= wanted {
			out.Data, q.cut = q.appendReplacement(append(out.Data, q.text[q.cut:m[0]]...), m), m[1]
		}
		if len(out.Data)-start > changelog.MaxValueBytes {
			return changelog.ErrTooLarge
		}
	}
	out.Data = append(out.Data, q.text[q.cut:]...)
	out.EndSpan(start)
	return nil
}

func (q *search) appendReplacement(dst []byte, m pattern.Match) []byte {
	for rest, start := q.replacement, len(dst); len(dst)-start <= changelog.MaxValueBytes; {
		at := strings.IndexByte(rest, '\\')
		if at < 0 || at == len(rest)-1 {
			return append(dst, rest...)
		}
		inserted := rest[at : at+2]
		switch c := inserted[1]; {
		case c == '&':
			inserted, _ = m.Group(q.text, 0)
		case c >= '1' && c <= '9':
			inserted, _ = m.Group(q.text, int(c-'0'))
		case c == '\\':
			inserted = `\`
		}
		dst, rest = append(append(dst, rest[:at]...), inserted...), rest[at+2:]
	}
	return dst
}
