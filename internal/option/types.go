package option

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"streamsql/changelog/pgtext"
)

// String declares an option that takes any text.
func String(key, doc string) *Option[string] {
	return New(key, "text", doc, func(text string) (string, error) { return text, nil })
}

// Bool declares an option that takes PostgreSQL's spellings of true and false.
func Bool(key, doc string) *Option[bool] {
	return New(key, "boolean", doc, func(text string) (bool, error) {
		if value, ok := pgtext.ParseBool([]byte(text)); ok {
			return value, nil
		}
		return false, errors.New("expected true or false")
	})
}

// Int declares an option that takes a whole number from least to most.
func Int(key, doc string, least, most int64) *Option[int64] {
	return New(key, "integer", doc, func(text string) (int64, error) {
		n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		switch {
		case err == nil && least <= n && n <= most:
			return n, nil
		case least == math.MinInt64 && most == math.MaxInt64:
			return 0, errors.New("expected a whole number")
		case most == math.MaxInt64:
			return 0, fmt.Errorf("expected a whole number of at least %d", least)
		}
		return 0, fmt.Errorf("expected a whole number from %d to %d", least, most)
	})
}

// Enum declares an option that takes one of choices, in any case. Its value is the choice as declared.
func Enum[T ~string](key, doc string, choices ...T) *Option[T] {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return New(key, "`"+strings.Join(names, "`, `")+"`", doc, func(text string) (T, error) {
		for _, choice := range choices {
			if strings.EqualFold(string(choice), strings.TrimSpace(text)) {
				return choice, nil
			}
		}
		return "", fmt.Errorf("expected one of '%s'", strings.Join(names, "', '"))
	})
}

// Pattern declares an option that takes a regular expression, which must match the whole of a text.
func Pattern(key, doc string) *Option[*regexp.Regexp] {
	return New(key, "regular expression", doc, func(text string) (*regexp.Regexp, error) {
		if _, err := regexp.Compile(text); err != nil {
			return nil, err
		}
		return regexp.Compile("^(?:" + text + ")$")
	})
}

// Duration declares an option that takes what [ParseDuration] does.
func Duration(key, doc string) *Option[time.Duration] {
	return New(key, "duration", doc, ParseDuration)
}

// Size declares an option that takes what [ParseSize] does.
func Size(key, doc string) *Option[int64] { return New(key, "size", doc, ParseSize) }

const day = 24 * time.Hour

var (
	durationUnits = unitTable(map[string]time.Duration{
		"ns nano nanos nanosecond nanoseconds":                   time.Nanosecond,
		"us µs usec usecs micro micros microsecond microseconds": time.Microsecond,
		"ms msec msecs milli millis millisecond milliseconds":    time.Millisecond,
		"s sec secs second seconds":                              time.Second,
		"m min mins minute minutes":                              time.Minute,
		"h hr hrs hour hours":                                    time.Hour,
		"d day days":                                             day,
		"w week weeks":                                           7 * day,
	})
	sizeUnits = unitTable(map[string]int64{
		"b byte bytes":       1,
		"k kb kib kibibytes": 1 << 10,
		"m mb mib mebibytes": 1 << 20,
		"g gb gib gibibytes": 1 << 30,
		"t tb tib tebibytes": 1 << 40,
	})

	quantity = regexp.MustCompile(`^(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})\s*(\pL*)\s*`)
	clock    = regexp.MustCompile(`(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$`)
)

func unitTable[T ~int64](spellings map[string]T) map[string]int64 {
	units := map[string]int64{}
	for names, unit := range spellings {
		for name := range strings.FieldsSeq(names) {
			units[name] = int64(unit)
		}
	}
	return units
}

// ParseDuration reads a length of time as Flink ('10 s', '1 min'), Go ('1h30m') or
// PostgreSQL ('1 day 02:00:00') spells it. A bare number is milliseconds.
func ParseDuration(text string) (time.Duration, error) {
	text = clock.ReplaceAllString(strings.TrimSpace(text), "${1}h ${2}m 0${3}s")
	total, ok := sumQuantities(text, durationUnits, "ms")
	if !ok {
		return 0, errors.New("expected a duration such as '500 ms', '10 s', '1 min', '2 h' or '7 d'")
	}
	return time.Duration(total), nil
}

// ParseSize reads a number of bytes. As in Flink and PostgreSQL, 1 kB is 1024 bytes.
func ParseSize(text string) (int64, error) {
	total, ok := sumQuantities(strings.TrimSpace(text), sizeUnits, "b")
	if !ok {
		return 0, errors.New("expected a size such as '512 kB', '128 MB' or '1 GB'")
	}
	return total, nil
}

// sumQuantities adds up numbers with units. A number that stands alone has the bare unit.
func sumQuantities(text string, units map[string]int64, bare string) (total int64, ok bool) {
	for rest := text; rest != ""; {
		parts := quantity.FindStringSubmatch(rest)
		if parts == nil {
			return 0, false
		}
		name := strings.ToLower(parts[2])
		if name == "" && parts[0] == text {
			name = bare
		}
		unit, known := units[name]
		amount, valid := new(big.Rat).SetString(parts[1])
		if !known || !valid {
			return 0, false
		}
		whole := new(big.Int).Mul(amount.Num(), big.NewInt(unit))
		if whole.Quo(whole, amount.Denom()).Add(whole, big.NewInt(total)); !whole.IsInt64() {
			return 0, false
		}
		total, rest = whole.Int64(), rest[len(parts[0]):]
	}
	return total, text != ""
}
