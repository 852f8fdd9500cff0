package parser

import "strings"

// ReplaceStrings returns text with each string constant replaced by what replace
// returns for it. Key is the name or string that the constant follows, as in
// key = 'value' or PASSWORD 'value'; in CREATE SECRET and ALTER SECRET it is "secret".
// The text need not parse. It is cut short at anything that is not a token.
func ReplaceStrings(text string, replace func(key, value string) string) string {
	var out strings.Builder
	copied, read := 0, 0
	_, err := run(text, func(p *parser) bool {
		var key string
		defining, secret := false, false
		for ; p.tok.kind != tokenEOF; p.next() {
			t := &p.tok
			if read = t.end; t.kind == tokenString {
				if secret {
					key = "secret"
				}
				if value := replace(key, t.text); value != t.text {
					out.WriteString(text[copied:t.start] + "'" + strings.ReplaceAll(value, "'", "''") + "'")
					copied = t.end
				}
			}
			secret = (secret || defining && t.is("secret")) && !t.is(";")
			defining = t.is("create") || t.is("alter") || t.is("replace")
			switch {
			case t.is("."), t.is("-"), strings.HasSuffix(key, ".") || strings.HasSuffix(key, "-"):
				key = key[max(0, len(key)-maxKeyBytes):] + t.text
			case !t.is("="):
				key = t.text
			}
		}
		return true
	})
	if err == nil {
		read = len(text)
	}
	return out.String() + text[copied:read]
}

// maxKeyBytes bounds what is kept of an unquoted key with many parts.
const maxKeyBytes = 256
