package jsonb

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"streamsql/internal/unsafecast"
)

// The letters that may follow a backslash, other than u, and what they stand for.
const (
	EscapeLetters = `"\bfnrt/`
	EscapedBytes  = "\"\\\b\f\n\r\t/"
)

// AppendString appends text as a JSON string.
func AppendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, start = append(dst, text[start:i]...), i+1
		if n := strings.IndexByte(EscapedBytes, c); n >= 0 {
			dst = append(dst, '\\', EscapeLetters[n])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// appendUnescaped appends the characters of a valid string's body. What SQL text
// cannot hold, which is NUL and half a surrogate pair, becomes U+FFFD.
func appendUnescaped(dst, body []byte) []byte {
	for {
		i := bytes.IndexByte(body, '\\')
		if i < 0 {
			return append(dst, body...)
		}
		r, size := readEscape(body[i:])
		if r == 0 {
			r = utf8.RuneError
		}
		dst, body = utf8.AppendRune(append(dst, body[:i]...), r), body[i+size:]
	}
}

// readEscape decodes the escape that begins b, joining a surrogate pair. The size is 0 if it is malformed.
func readEscape(b []byte) (r rune, size int) {
	const unitSize = len(`\u0000`)
	if len(b) >= 2 {
		if n := strings.IndexByte(EscapeLetters, b[1]); n >= 0 {
			return rune(EscapedBytes[n]), 2
		}
	}
	unit := func(b []byte) (rune, bool) {
		if len(b) < unitSize || b[0] != '\\' || b[1] != 'u' {
			return 0, false
		}
		n, err := strconv.ParseUint(unsafecast.String(b[2:unitSize]), 16, 16)
		return rune(n), err == nil
	}
	r, ok := unit(b)
	if !ok {
		return 0, 0
	}
	if low, ok := unit(b[unitSize:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * unitSize
		}
	}
	return r, unitSize
}
