package flinksql

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/redact"
)

const declareWithout = "Declare the table without it."

// options turns a table's options into Flink's. One that nothing has taken is refused.
type options struct {
	*catalog.Relation
	// left has the options that are not taken yet, and out Flink's. Its values may have blanks.
	left, out map[string]string
}

func optionsOf(r *catalog.Relation) *options {
	o := &options{Relation: r, left: maps.Clone(r.Options), out: map[string]string{}}
	o.ignore("connector", "sink.parallelism", "scan.parallelism")
	return o
}

// take returns an option whose value decides what the script says, or "".
func (o *options) take(key string) string {
	if _, secret := catalog.SecretIn(o.Options[key]); secret {
		refuse("Give its value in the definition. A password can be a secret of its own.", "a secret as the option %q of %q", key, o.Name)
	}
	delete(o.left, key)
	return o.Options[key]
}

// takeIf takes an option if it has the one value that Flink has too.
func (o *options) takeIf(key, value string) {
	if strings.EqualFold(o.left[key], value) {
		delete(o.left, key)
	}
}

// matching lists the keys that are left and are among some. One that ends in a dot stands for all that begin so.
func (o *options) matching(keys ...string) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(o.left)), func(given string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool {
			return given == key || strings.HasSuffix(key, ".") && strings.HasPrefix(given, key)
		})
	})
}

// ignore takes options that have no bearing on this use of the table.
func (o *options) ignore(keys ...string) {
	for _, key := range o.matching(keys...) {
		delete(o.left, key)
	}
}

// hidden takes an option, as a blank of one of two kinds if it is a secret or holds a password.
func (o *options) hidden(key, secretKind, passwordKind string) string {
	delete(o.left, key)
	given := o.Options[key]
	if name, secret := catalog.SecretIn(given); secret {
		return blank(secretKind, name)
	} else if given != "" && redact.Option(key, given) != given {
		return blank(passwordKind, given)
	}
	if passwordKind == passwordInLogin {
		return loginEscapes.Replace(given)
	}
	return given
}

// pass gives Flink options that mean the same there.
func (o *options) pass(keys ...string) {
	for _, key := range o.matching(keys...) {
		o.out[key] = o.hidden(key, secretBlank, passwordBlank)
	}
}

// duration passes a length of time in Flink's spelling. The fallback may be empty.
func (o *options) duration(key, fallback string) {
	if given := cmp.Or(o.take(key), fallback); given != "" {
		o.out[key] = fmt.Sprint(must(option.ParseDuration(given)).Milliseconds(), " ms")
	}
}

// path passes the name of a file, which the cluster must have under the same name.
func (o *options) path(key string) {
	o.pass(key)
	if given, set := o.out[key]; set && !strings.Contains(given, "://") && !strings.HasPrefix(given, blankMark) && !filepath.IsAbs(given) {
		o.out[key] = filepath.Join(o.Dir, given)
	}
}

// fallback sets an option whose default on Flink is not ours.
func (o *options) fallback(key, value string) {
	if _, set := o.out[key]; !set {
		o.out[key] = value
	}
}

// clause returns WITH (...).
func (o *options) clause() string {
	for _, key := range slices.Sorted(maps.Keys(o.left)) {
		refuse(declareWithout, "the option %q of %q", key, o.Name)
	}
	var list []string
	for _, key := range slices.Sorted(maps.Keys(o.out)) {
		// Quotes within blanks are doubled when those are filled.
		parts := strings.Split(o.out[key], blankMark)
		for i := 0; i < len(parts); i += 2 {
			parts[i] = strings.ReplaceAll(parts[i], "'", "''")
		}
		list = append(list, quote(key)+" = '"+strings.Join(parts, blankMark)+"'")
	}
	return "WITH (" + commas(list) + ")"
}
