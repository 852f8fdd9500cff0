package pgtext

import "strings"

// Printable makes text of bytes from outside: it replaces what [CheckText] refuses.
func Printable(s string) string {
	const replacement = "\uFFFD"
	return strings.ReplaceAll(strings.ToValidUTF8(s, replacement), "\x00", replacement)
}
