package pattern

import (
	"strings"
	"unicode/utf8"

	"streamsql/internal/sqlerr"
)

// AppendSimilar appends the regular expression for a SIMILAR TO pattern. Its one
// group is the part between two escaped double quotes, if there are any.
func AppendSimilar(dst []byte, similar, escape string) ([]byte, *sqlerr.Error) {
	escaper, err := escapeRune(escape)
	if err != nil {
		return nil, err
	}
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	// A bracket at firstMember, which is a place in dst, does not close its class.
	escaped, inBrackets, firstMember := false, 0, 0
	dst = append(dst, "^(?:"...)
	for _, r := range similar {
		switch {
		case escaped && r == '"' && inBrackets == 0:
			if len(separators) == 0 {
				return nil, sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, separators = append(dst, separators[0]...), separators[1:]
		case !escaped && r == escaper:
			escaped = true
			continue
		case escaped || r == '\\' || inBrackets == 0 && strings.ContainsRune(".^$", r):
			dst = utf8.AppendRune(append(dst, '\\'), r)
		case inBrackets == 0 && r == '%':
			dst = append(dst, ".*"...)
		case inBrackets == 0 && r == '_':
			dst = append(dst, '.')
		case inBrackets == 0 && r == '(':
			dst = append(dst, "(?:"...)
		default:
			if r == '[' && inBrackets == 0 || r == '^' && len(dst) == firstMember && dst[len(dst)-1] == '[' {
				firstMember = len(dst) + 1
			}
			if r == '[' {
				inBrackets++
			} else if r == ']' && inBrackets > 0 && len(dst) > firstMember {
				inBrackets--
			}
			dst = utf8.AppendRune(dst, r)
		}
		escaped = false
	}
	return append(dst, ")$"...), nil
}
