package function

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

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
