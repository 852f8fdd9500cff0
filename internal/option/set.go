package option

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"streamsql/internal/sqlerr"
)

// Redacted is what is shown in place of a secret.
const Redacted = "********"

// maxKeyBytes bounds the keys for which a near one is looked for.
const maxKeyBytes = 256

// Set is all the options that something takes. A key belongs to the first declaration that it matches.
type Set []Declaration

func (s Set) find(key string) *declaration {
	for _, o := range s {
		if _, ok := o.declared().match(key); ok {
			return o.declared()
		}
	}
	return nil
}

// Check refuses unknown keys, bad values and missing options, and returns a
// notice for each key that has no effect.
func (s Set) Check(values Values) (notices []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch d := s.find(key); {
		case d == nil:
			return nil, s.unknown(key)
		case d.refusal != "":
			return nil, sqlerr.Unsupported("option %q", key).WithHint("%s", d.refusal)
		case d.noEffect:
			notices = append(notices, fmt.Sprintf("option %q has no effect here", key))
		default:
			if err := d.check(values[key]); err != nil {
				shown := values[key]
				if d.secret {
					shown = Redacted
				}
				return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid value %q for option %q: %w", shown, key, err)
			}
		}
	}
	for _, o := range s {
		d := o.declared()
		if _, set := values[d.key]; d.required && !set {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "option %q is required", d.key).WithDetail("%s", d.doc)
		}
	}
	return notices, nil
}

func (s Set) unknown(key string) error {
	var known []string
	for _, o := range s {
		if d := o.declared(); d.refusal == "" {
			known = append(known, d.instanceLike(key))
		}
	}
	err := sqlerr.New(sqlerr.InvalidParameterValue, "unknown option %q", key)
	if len(known) == 0 {
		return err.WithHint("No options are taken here.")
	}
	nearest, near := Nearest(key, known)
	if near {
		return sqlerr.New(err.Code, "%s; did you mean %q?", err.Message, nearest)
	}
	return err.WithHint("The nearest known option is %q.", nearest)
}

// instanceLike fills the wildcard with the part of key that stands in its place.
func (d *declaration) instanceLike(key string) string {
	prefix, suffix, wild := strings.Cut(d.key, wildcard)
	parts := strings.Split(key, ".")
	from, to := strings.Count(prefix, "."), len(parts)-strings.Count(suffix, ".")
	if !wild || from >= to {
		return d.key
	}
	return prefix + strings.Join(parts[from:to], ".") + suffix
}

// Nearest returns the known name that is most like name, and whether it is near
// enough to be what was meant. A name that only lacks its prefix is near.
func Nearest(name string, known []string) (nearest string, near bool) {
	name = strings.ToLower(name[:min(len(name), maxKeyBytes)])
	least := 0
	for i, candidate := range known {
		folded := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, folded)
		if strings.HasSuffix(folded, "."+name) {
			distance = 1
		}
		if i == 0 || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest, len(known) > 0 && least <= max(2, len(name)/3)
}

// Has reports whether the set declares a key.
func (s Set) Has(key string) bool { return s.find(key) != nil }

// Split separates the values that the set declares from all others.
func (s Set) Split(values Values) (own, rest Values) {
	own, rest = Values{}, Values{}
	for key, value := range values {
		if s.Has(key) {
			own[key] = value
		} else {
			rest[key] = value
		}
	}
	return own, rest
}

// Prefixed returns the set with a prefix before each key.
func (s Set) Prefixed(prefix string) Set {
	prefixed := make(Set, len(s))
	for i, o := range s {
		d := *o.declared()
		d.key = prefix + d.key
		prefixed[i] = &d
	}
	return prefixed
}

// Parts returns what the wildcards stand for in the given keys, by key.
func (s Set) Parts(values Values) map[string]string {
	parts := map[string]string{}
	for key := range values {
		if d := s.find(key); d != nil {
			if part, _ := d.match(key); part != "" {
				parts[key] = part
			}
		}
	}
	return parts
}

// Markdown returns the set's reference table.
func (s Set) Markdown() string {
	var table strings.Builder
	var noEffect, refused []string
	for _, o := range s {
		switch d := o.declared(); {
		case d.noEffect:
			noEffect = append(noEffect, d.key)
		case d.refusal != "":
			refused = append(refused, d.key)
		default:
			if table.Len() == 0 {
				table.WriteString("| Option | Values | Default | Meaning |\n|---|---|---|---|\n")
			}
			fmt.Fprintf(&table, "| `%s` | %s | %s | %s |\n", d.key, d.kind, d.defaultCell(), strings.ReplaceAll(d.doc, "|", `\|`))
		}
	}
	if len(noEffect) > 0 {
		fmt.Fprintf(&table, "\nAccepted with a notice, and without effect: `%s`.\n", strings.Join(noEffect, "`, `"))
	}
	if len(refused) > 0 {
		fmt.Fprintf(&table, "\nRefused: `%s`.\n", strings.Join(refused, "`, `"))
	}
	return table.String()
}

func (d *declaration) defaultCell() string {
	switch {
	case d.required:
		return "required"
	case d.hasDefault:
		return "`'" + d.fallback + "'`"
	}
	return ""
}
