package pgcatalog

import (
	"maps"
	"slices"

	"streamsql/changelog/pgtext"
	"streamsql/internal/catalog"
	"streamsql/internal/keyword"
	"streamsql/internal/redact"
	"streamsql/parser"
)

// redactSQL returns a statement without the passwords in its options and URLs.
func redactSQL(text string) string { return parser.ReplaceStrings(text, redact.Option) }

// eachOption spells redacted options, in the order of their keys. Quote is for a value that is not a secret's name.
func eachOption(options map[string]string, quote func(string) string, spell func(key, value string) string) []string {
	return each(slices.Sorted(maps.Keys(options)), func(key string) string {
		if name, named := catalog.SecretIn(options[key]); named {
			return spell(key, "SECRET "+keyword.QuoteIdent(name))
		}
		return spell(key, quote(redact.Option(key, options[key])))
	})
}

// optionArray spells options as reloptions does.
func optionArray(options map[string]string) string {
	return array(eachOption(options, pgtext.Printable, func(key, value string) string { return key + "=" + value }))
}
