package pgcatalog

import (
	"maps"
	"regexp"
	"slices"
	"sync"

	"streamsql/internal/option"
	"streamsql/parser"
)

// secretWords occur in the key of any option or parameter whose value lets its holder in.
const secretWords = `passw(?:or)?d|pwd|secret|token|credential|jaas|authorization|cookie|signature|user[._-]?info|` +
	`(?:api|access|account|private|ssl|keystore)[._-]?key`

func lazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	secretKey = lazyPattern(`(?i)` + secretWords)
	// urlPassword takes everything up to the authority's last "@", which a password may hold.
	urlPassword = lazyPattern(`(://[^\s:/?#]*:)[^\s/?#]*@`)
	// secretParameter is one of a URL's query, or of a "key=value key=value" connection string.
	secretParameter = lazyPattern(`(?i)((?:` + secretWords + `)=)(?:'(?:[^'\\]|\\.)*'|[^\s&;]+)`)
)

// redactURLs hides the passwords in any URLs and connection strings within text.
func redactURLs(text string) string {
	text = urlPassword().ReplaceAllString(text, "${1}"+option.Redacted+"@")
	return secretParameter().ReplaceAllString(text, "${1}"+option.Redacted)
}

func redactOption(key, value string) string {
	if secretKey().MatchString(key) {
		return option.Redacted
	}
	return redactURLs(value)
}

// RedactSQL returns a statement without the passwords in its options and URLs.
func RedactSQL(text string) string { return parser.ReplaceStrings(text, redactOption) }

// eachOption spells redacted options, in the order of their keys.
func eachOption(options map[string]string, spell func(key, value string) string) []string {
	return each(slices.Sorted(maps.Keys(options)), func(key string) string { return spell(key, redactOption(key, options[key])) })
}

// optionArray spells options as reloptions does.
func optionArray(options map[string]string) string {
	return array(eachOption(options, func(key, value string) string { return key + "=" + value }))
}
