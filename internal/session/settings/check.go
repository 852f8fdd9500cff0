package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/internal/keyword"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// checker vouches for a new value of the named setting, and returns it as SHOW prints it.
type checker func(name, value string) (string, error)

// Join returns the text of the list of values that SET was given.
func Join(name string, values []string) (string, error) {
	switch name = canonical(name); {
	case name == searchPath:
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = keyword.QuoteIdent(value)
		}
		values = quoted
	case name != "datestyle" && len(values) > 1:
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes only one argument", name)
	}
	return strings.Join(values, ", "), nil
}

// Check returns a value of a declared setting as SHOW would print it, without setting it.
func (v *Values) Check(name, value string) (string, error) { return byName[name].check(name, value) }

func invalid(name, value string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter %q: %q", name, value)
}

func unsupported(name, value string, choices ...string) error {
	return sqlerr.Unsupported("%s = %q", name, value).WithHint("It can be: %s.", strings.Join(choices, "; "))
}

func anyText(_, value string) (string, error) { return value, nil }

func boolean(name, value string) (string, error) {
	on, ok := pgtext.ParseBool([]byte(value))
	if !ok {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "parameter %q requires a Boolean value", name)
	}
	return OnOff(on), nil
}

// OnOff spells the value of a boolean setting.
func OnOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// oneOf takes any of the values that there are.
func oneOf(choices []string) checker {
	return func(name, value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", invalid(name, value).WithHint("Available values: %s.", strings.Join(choices, ", "))
	}
}

// only takes those of PostgreSQL's values that describe what this server does.
func only(choices ...string) checker {
	return func(name, value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", unsupported(name, value, choices...)
	}
}

// always is only for a boolean.
func always(choice string) checker {
	return func(name, value string) (string, error) {
		value, err := boolean(name, value)
		if err != nil {
			return "", err
		}
		return only(choice)(name, value)
	}
}

func encoding(name, value string) (string, error) {
	switch strings.NewReplacer("-", "", "_", "", "'", "").Replace(strings.ToLower(value)) {
	case "utf8", "unicode":
		return "UTF8", nil
	case "sqlascii": // asks for no conversion
		return "SQL_ASCII", nil
	}
	return "", unsupported(name, value, "UTF8")
}

func dateStyle(name, value string) (string, error) {
	const style = "ISO, MDY"
	for part := range strings.SplitSeq(strings.ToLower(value), ",") {
		if !slices.Contains([]string{"iso", "mdy", "us", "noneuropean", "default"}, strings.TrimSpace(part)) {
			return "", unsupported(name, value, style)
		}
	}
	return style, nil
}

func size(name, value string) (string, error) {
	bytes, err := option.ParseSize(value)
	if err != nil || bytes < 0 {
		return "", invalid(name, value).WithHint("Give a size, such as '512MB', or 0 for no limit.")
	}
	for shift, unit := range []string{"GB", "MB", "kB"} {
		if n := int64(1) << (30 - 10*shift); bytes > 0 && bytes%n == 0 {
			return fmt.Sprintf("%d%s", bytes/n, unit), nil
		}
	}
	return fmt.Sprint(bytes), nil
}

func duration(name, value string) (string, error) {
	d, err := option.ParseDuration(value)
	if err != nil || d < 0 {
		return "", invalid(name, value).WithHint("Give a length of time, such as '30s', or 0 for none.")
	}
	if d == 0 {
		return "0", nil
	}
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}} {
		if d%unit.size == 0 {
			return fmt.Sprintf("%d%s", d/unit.size, unit.name), nil
		}
	}
	return fmt.Sprintf("%dms", max(1, d.Milliseconds())), nil
}

func zone(name, value string) (string, error) {
	spelled := value
	// A bare number is hours east of Greenwich, where a POSIX offset counts west.
	if hours, err := strconv.ParseFloat(value, 64); err == nil && hours > -168 && hours < 168 {
		east, west, minutes := "+", "-", int(hours*60)
		if minutes < 0 {
			east, west, minutes = west, east, -minutes
		}
		offset := fmt.Sprintf("%02d", minutes/60)
		if minutes%60 != 0 {
			offset += fmt.Sprintf(":%02d", minutes%60)
		}
		spelled = "<" + east + offset + ">" + west + offset
	}
	location, err := datetime.Zone(spelled)
	if err != nil {
		return "", invalid(name, value)
	}
	return location.String(), nil
}

// javaZone respells a zone of Flink's for PostgreSQL. In Java GMT+08:00 is east
// of Greenwich, and in PostgreSQL it is west.
func javaZone(name string) string {
	offset := strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")
	if rest, ok := strings.CutPrefix(offset, "+"); ok {
		return "<" + offset + ">-" + rest
	}
	if rest, ok := strings.CutPrefix(offset, "-"); ok {
		return "<" + offset + ">+" + rest
	}
	return name
}

func nameList(name, value string) (string, error) {
	if _, ok := splitNames(value); !ok {
		return "", invalid(name, value).WithDetail("List syntax is invalid.")
	}
	return value, nil
}

// splitNames reads identifiers that are separated by commas.
func splitNames(list string) (names []string, ok bool) {
	if strings.TrimSpace(list) == "" {
		return nil, true
	}
	quoted, start := false, 0
	for i, c := range []byte(list + ",") {
		if c == '"' {
			quoted = !quoted
		}
		if c != ',' || quoted {
			continue
		}
		switch name := strings.TrimSpace(list[start:i]); {
		case name == "":
			return nil, false
		case name[0] == '"' && strings.HasSuffix(name, `"`):
			names = append(names, strings.ReplaceAll(name[1:len(name)-1], `""`, `"`))
		default:
			names = append(names, strings.ToLower(name))
		}
		start = i + 1
	}
	return names, !quoted
}
