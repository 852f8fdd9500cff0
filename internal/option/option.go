// Package option declares the options of a WITH list, each once. Parsing,
// defaults, "did you mean", notices and the reference tables all
// come from the declaration:
//
//	var (
//		path     = option.String("path", "File or folder to read.").Required()
//		interval = option.Duration("source.monitor-interval", "How often to look.").Default("1 s")
//		options  = option.Set{path, interval, option.NoEffect("sink.parallelism")}
//	)
//
// [Set.Check] vouches for a list of options; after it, [Option.Get] cannot fail.
package option

import (
	"fmt"
	"strings"

	"streamsql/internal/sqlerr"
)

// wildcard stands for any text in a declared key, as in "fields.#.kind".
const wildcard = "#"

// Values are options as the user wrote them, by key.
type Values = map[string]string

// Declaration is an [Option] of any type.
type Declaration interface {
	declared() *declaration
}

type declaration struct {
	key, doc string
	// kind names the values that are taken, for the reference table.
	kind       string
	fallback   string
	hasDefault bool
	required   bool
	secret     bool
	noEffect   bool
	// refusal is the hint of a key that is known but not supported.
	refusal string
	check   func(text string) error
}

func (d *declaration) declared() *declaration { return d }

// match reports whether key is an instance of the declared key, and what the wildcard stands for.
func (d *declaration) match(key string) (part string, ok bool) {
	prefix, suffix, wild := strings.Cut(d.key, wildcard)
	if !wild {
		return "", key == d.key
	}
	if len(key) <= len(prefix)+len(suffix) || !strings.HasPrefix(key, prefix) || !strings.HasSuffix(key, suffix) {
		return "", false
	}
	return key[len(prefix) : len(key)-len(suffix)], true
}

// Option is the declaration of an option whose value is a T.
type Option[T any] struct {
	declaration
	parse func(string) (T, error)
}

// New declares an option of a type of the caller's. Kind names the type in the
// reference table. Parse's error says what was expected, and not what was given.
func New[T any](key, kind, doc string, parse func(string) (T, error)) *Option[T] {
	check := func(text string) error {
		_, err := parse(text)
		return err
	}
	return &Option[T]{declaration{key: key, kind: kind, doc: doc, check: check}, parse}
}

// NoEffect declares a key that other systems take for tuning. It is accepted with a notice.
func NoEffect(key string) Declaration { return &declaration{key: key, noEffect: true} }

// Refused declares a key that other systems take and that is not supported here.
func Refused(key, hint string) Declaration { return &declaration{key: key, refusal: hint} }

// Required makes it an error to leave the option out.
func (o *Option[T]) Required() *Option[T] {
	o.required = true
	return o
}

// Secret keeps the option's value out of errors. Package redact hides it elsewhere, and must know its key.
func (o *Option[T]) Secret() *Option[T] {
	o.secret = true
	return o
}

// Default gives the value that holds when the option is left out, spelled as a user would.
func (o *Option[T]) Default(text string) *Option[T] {
	if err := o.check(text); err != nil {
		panic(fmt.Sprintf("default of option %q: %v", o.key, err))
	}
	o.fallback, o.hasDefault = text, true
	return o
}

// Key returns the declared key.
func (o *Option[T]) Key() string { return o.key }

// For returns the option with its wildcard filled in.
func (o *Option[T]) For(part string) *Option[T] {
	filled := *o
	filled.key = strings.Replace(o.key, wildcard, part, 1)
	return &filled
}

// IsSet reports whether the user gave the option.
func (o *Option[T]) IsSet(values Values) bool {
	_, set := values[o.key]
	return set
}

// Get returns the option's value in checked values, else its default, else T's zero.
func (o *Option[T]) Get(values Values) (value T) {
	text, set := values[o.key]
	if !set {
		if !o.hasDefault {
			return value
		}
		text = o.fallback
	}
	value, _ = o.parse(text) // Check has reported any error
	return value
}

// Invalid returns the error for a value that parses but does not fit its table or the other options.
func (o *Option[T]) Invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for option %q: %s", o.key, fmt.Sprintf(format, args...))
}
