// Package redact keeps passwords out of what the server shows and logs.
//
// [Text] and [Option] know a password by its place: in a URL, or under a key such as
// "password". A [Scrubber] knows the passwords themselves, and so finds them in the
// messages of other systems' clients, which may quote anything.
package redact

import (
	"regexp"
	"sync"

	"streamsql/internal/option"
)

// secretWords occur in the key of any option or parameter whose value lets its holder in.
const secretWords = `passw(?:or)?d|pwd|secret|token|credentials?|jaas|authorization|cookie|signature|user[._-]?info|` +
	`(?:api|access|account|private|secret|ssl|keystore)[._-]?key`

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	// secretKey takes in every header of a request too, since a service may want its key under any name.
	secretKey = lazyPattern(`(?i)` + secretWords + `|^http\.sink\.header\.`)
	// urlPassword takes everything up to the authority's last "@", which a password may hold.
	urlPassword = lazyPattern(`(://[^\s:/?#]*:)([^\s/?#]*)@`)
	// secretParameter is one of a URL's query, or of a "key=value key=value" connection string.
	secretParameter = lazyPattern(`(?i)((?:` + secretWords + `)=)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s&;]+)`)
)

// Text hides the passwords in any URLs and connection strings within text.
func Text(text string) string {
	text = urlPassword().ReplaceAllString(text, "${1}"+option.Redacted+"@")
	return secretParameter().ReplaceAllString(text, "${1}"+option.Redacted)
}

// Option returns an option's value as it may be shown.
func Option(key, value string) string {
	if secretKey().MatchString(key) {
		return option.Redacted
	}
	return Text(value)
}
