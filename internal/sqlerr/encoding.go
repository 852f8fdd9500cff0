package sqlerr

import (
	"strings"
	"unicode/utf8"
)

// CheckText finds the first byte that SQL text cannot hold, which is one that is NUL or not UTF-8. The error is nil if there is none.
func CheckText(text string) (offset int, _ *Error) {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return 0, nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return offset, New(CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, text[offset])
		}
		offset += size
	}
}
