package pgtext

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// ParseBool reads true, yes, on, 1 and their opposites, in any case and shortened at will.
func ParseBool(text []byte) (value, ok bool) {
	word := unsafecast.String(trim(text))
	shortens := func(full string, least int) bool {
		return len(word) >= least && len(word) <= len(full) && strings.EqualFold(word, full[:len(word)])
	}
	if shortens("true", 1) || shortens("yes", 1) || shortens("on", 2) || word == "1" {
		return true, true
	}
	return false, shortens("false", 1) || shortens("no", 1) || shortens("off", 2) || word == "0"
}

func parseBool(v *changelog.Vector, text []byte) *sqlerr.Error {
	value, ok := ParseBool(text)
	if !ok {
		return syntaxError(changelog.Bool, text)
	}
	v.AppendBool(value)
	return nil
}

// ParseInt reads an integer of the given kind, such as -12, 1_000 or 0xFF.
func ParseInt(text []byte, kind changelog.Kind) (int64, *sqlerr.Error) {
	bitSize := 16 << (kind - changelog.Int2)
	n, err := strconv.ParseInt(unsafecast.String(text), 10, bitSize)
	if err == nil {
		return n, nil
	}
	if s := string(trim(text)); isPrefixed(s) {
		n, err = strconv.ParseInt(s, 0, bitSize)
	} else if !strings.Contains(s, "__") && !strings.HasPrefix(strings.TrimLeft(s, "+-"), "_") && !strings.HasSuffix(s, "_") {
		n, err = strconv.ParseInt(strings.ReplaceAll(s, "_", ""), 10, bitSize)
	}
	switch {
	case err == nil:
		return n, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, excerpt(text), kind)
	}
	return 0, syntaxError(kind, text)
}

// isPrefixed reports whether an integer names its base, as 0x does.
func isPrefixed(s string) bool {
	s = strings.TrimLeft(s, "+-")
	return len(s) > 1 && s[0] == '0' && strings.IndexByte("xXoObB", s[1]) >= 0
}

// ParseFloat reads a real or a double precision.
func ParseFloat(text []byte, kind changelog.Kind) (float64, *sqlerr.Error) {
	s := unsafecast.String(trim(text))
	x, err := strconv.ParseFloat(s, 32<<(kind-changelog.Float4))
	switch {
	case math.IsNaN(x) || err != nil && (strings.EqualFold(s, "-nan") || strings.EqualFold(s, "+nan")):
		return math.NaN(), nil
	case errors.Is(err, strconv.ErrSyntax) || strings.IndexByte(s, '_') >= 0:
		return 0, syntaxError(kind, text)
	case err != nil || x == 0 && underflows(s):
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, excerpt(text), kind)
	}
	return x, nil
}

// underflows reports whether a number that was read as zero has other digits before its exponent.
func underflows(s string) bool {
	rest := strings.TrimLeft(s, "+-0.")
	return rest != "" && rest[0]-'0' <= 9
}

func parseBytea(v *changelog.Vector, text []byte) *sqlerr.Error {
	decode := AppendUnescapedBytes
	if digits, isHex := bytes.CutPrefix(text, []byte(`\x`)); isHex {
		text, decode = digits, AppendHexBytes
	}
	data, err := decode(v.Data, text)
	return v.AppendGrown(data, err)
}

// AppendHexBytes appends the bytes that pairs of hexadecimal digits spell. Space may separate the pairs.
func AppendHexBytes(dst, text []byte) ([]byte, *sqlerr.Error) {
	for digits := range bytes.FieldsSeq(text) {
		var err error
		dst, err = hex.AppendDecode(dst, digits)
		if c, ok := errors.AsType[hex.InvalidByteError](err); ok {
			return dst, sqlerr.New(sqlerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, rune(c))
		} else if err != nil {
			return dst, sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
		}
	}
	return dst, nil
}

// AppendUnescapedBytes appends the bytes of text, in which \\ is a backslash and \ooo an octal byte.
func AppendUnescapedBytes(dst, text []byte) ([]byte, *sqlerr.Error) {
	for {
		plain, rest, found := bytes.Cut(text, []byte{'\\'})
		if dst = append(dst, plain...); !found {
			return dst, nil
		}
		if len(rest) > 0 && rest[0] == '\\' {
			dst, text = append(dst, '\\'), rest[1:]
			continue
		}
		n, err := strconv.ParseUint(string(rest[:min(3, len(rest))]), 8, 8)
		if err != nil || len(rest) < 3 {
			return dst, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		dst, text = append(dst, byte(n)), rest[3:]
	}
}

// parseUUID reads 32 digits, perhaps in braces, with a hyphen after any group of four.
func parseUUID(v *changelog.Vector, text []byte) *sqlerr.Error {
	var id [16]byte
	rest := text
	if n := len(rest); n >= 2 && rest[0] == '{' && rest[n-1] == '}' {
		rest = rest[1 : n-1]
	}
	for i := 0; i < len(id); i += 2 {
		if i > 0 {
			rest = bytes.TrimPrefix(rest, []byte{'-'})
		}
		if n, _ := hex.Decode(id[i:], rest[:min(4, len(rest))]); n < 2 {
			return syntaxError(changelog.UUID, text)
		}
		rest = rest[4:]
	}
	if len(rest) > 0 {
		return syntaxError(changelog.UUID, text)
	}
	v.AppendBytes(id[:])
	return nil
}
