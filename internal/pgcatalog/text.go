package pgcatalog

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/keyword"
	"streamsql/parser"
)

// The text forms of the values in a row.

func number[T ~int | ~int16 | ~int32 | ~int64 | ~uint32 | ~uint64](n T) string {
	return strconv.FormatInt(int64(n), 10)
}

func boolean(b bool) string { return choose(b, "t", "f") }

func interval(d time.Duration) string { return number(d.Microseconds()) + " microseconds" }

// moment is empty for the zero time.
func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return eventTime(t.UnixMicro())
}

// eventTime spells microseconds since 1970. The two ends of event time are the infinities.
func eventTime(micros int64) string {
	v := changelog.NewVector(changelog.TimestampTZ.Type())
	v.AppendInt(micros)
	return string(pgtext.Formatter(v.Type, time.UTC)(nil, v, 0))
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func element(e string) string { return `"` + elementEscaper.Replace(e) + `"` }

func array(elements []string) string { return "{" + join(elements, ",", element) + "}" }

// literal spells a string in SQL.
func literal(s string) string { return parser.QuoteLiteral(s) }

// String spells the name in SQL.
func (q qualified) String() string {
	return keyword.QuoteIdent(q.schema) + "." + keyword.QuoteIdent(q.name)
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func each[T any](list []T, spell func(T) string) []string {
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = spell(item)
	}
	return words
}

// phrase joins the words that are not empty.
func phrase(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func join[T any](list []T, separator string, spell func(T) string) string {
	return strings.Join(each(list, spell), separator)
}
