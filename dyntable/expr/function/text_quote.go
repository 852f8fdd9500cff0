package function

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// keywords are those that PostgreSQL quotes, in order.
var keywords = sync.OnceValue(func() []string {
	return strings.Fields(`
	all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast char
	character check coalesce collate collation column concurrently constraint create cross current_catalog current_date
	current_role current_schema current_time current_timestamp current_user dec decimal default deferrable desc distinct do
	else end except exists extract false fetch float for foreign freeze from full grant greatest group grouping having
	ilike in initially inner inout int integer intersect interval into is isnull join json json_array json_arrayagg
	json_exists json_object json_objectagg json_query json_scalar json_serialize json_table json_value lateral leading
	least left like limit localtime localtimestamp merge_action national natural nchar none normalize not notnull null
	nullif numeric offset on only or order out outer overlaps overlay placing position precision primary real references
	returning right row select session_user setof similar smallint some substring symmetric system_user table tablesample
	then time timestamp to trailing treat trim true union unique user using values varchar variadic verbose when where
	window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize
	xmltable`)
})

func quoteIdentifier(name string) string {
	plain := name != "" && name[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == ""
	if _, keyword := slices.BinarySearch(keywords(), name); plain && !keyword {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func appendNameParts(dst []byte, name string, strict bool) ([]byte, *sqlerr.Error) {
	const spaces = " \t\n\r\f\v"
	for rest := name; ; {
		part, after := cutIdentifier(strings.TrimLeft(rest, spaces))
		var more bool
		rest, more = strings.CutPrefix(strings.TrimLeft(after, spaces), ".")
		if part == "" || !more && strict && rest != "" {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, name)
		}
		if dst = appendElement(dst, part); !more {
			return dst, nil
		}
	}
}

// cutIdentifier returns the identifier that s begins with, or "".
func cutIdentifier(s string) (identifier, rest string) {
	if strings.HasPrefix(s, `"`) {
		for end := 1; end < len(s); end++ {
			if strings.HasPrefix(s[end:], `""`) {
				end++
			} else if s[end] == '"' {
				return strings.ReplaceAll(s[1:end], `""`, `"`), s[end+1:]
			}
		}
		return "", s
	}
	var folded []byte
	for i, c := range []byte(s) {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		if c-'a' >= 26 && c != '_' && c < utf8.RuneSelf && (i == 0 || c-'0' >= 10 && c != '$') {
			break
		}
		folded = append(folded, c)
	}
	return string(folded), s[len(folded):]
}

func appendUnescaped(dst []byte, s string) ([]byte, *sqlerr.Error) {
	for {
		literal, _, found := strings.Cut(s, `\`)
		if dst, s = append(dst, literal...), s[len(literal):]; !found {
			return dst, nil
		}
		r, rest, ok := cutEscape(s)
		if ok && utf16.IsSurrogate(r) {
			var low rune
			low, rest, ok = cutEscape(rest)
			r = utf16.DecodeRune(r, low)
			ok = ok && r != utf8.RuneError
		}
		switch {
		case !ok:
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid Unicode escape").
				WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
		case r == 0 || !utf8.ValidRune(r):
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid Unicode code point: %04X", uint32(r))
		}
		dst, s = utf8.AppendRune(dst, r), rest
	}
}

func cutEscape(s string) (r rune, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(s, `\\`); ok {
		return '\\', rest, true
	}
	for _, form := range []struct {
		prefix string
		digits int
	}{{`\+`, 6}, {`\u`, 4}, {`\U`, 8}, {`\`, 4}} {
		if rest, ok = strings.CutPrefix(s, form.prefix); ok && len(rest) >= form.digits {
			code, err := strconv.ParseUint(rest[:form.digits], 16, 32)
			return rune(code), rest[form.digits:], err == nil
		}
	}
	return 0, s, false
}
