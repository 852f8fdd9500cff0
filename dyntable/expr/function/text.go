package function

import (
	"strings"
	"unicode"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register("Strings", func(f *family) {
		declareMeasures(f)
		declareSubstrings(f)
		declareRewrites(f)
		declareSplitting(f)
		declareFormatting(f)
	})
}

func declareMeasures(f *family) {
	f.add("length, char_length, character_length", "The number of characters.",
		func1(tText, tInt4, func(s string) int64 { return int64(characterCount(s)) }))
	f.add("octet_length", "The number of bytes.", withPadding(func1(tText, tInt4, byteCount).cheap())...)
	f.add("bit_length", "The number of bits.", try1(tText, tInt4, bitCount))
	f.add("strpos, position, instr", "Where the second string first occurs in the first, from 1, or 0.",
		func2(tText, tText, tInt4, func(s, part string) int64 { return locate(part, s, 1) }))
	f.add("position", "Where the second string next occurs in the first, from a position on (Flink).",
		func3(tText, tText, tInt4, tInt4, func(s, part string, start int64) int64 { return locate(part, s, start) }))
	f.add("instr", "Where the second string occurs for the nth time, from a position on, or 0. A negative position searches backward (Flink).",
		try4(tText, tText, tInt4, tInt4, tInt4, nthOccurrence).defaults("1"))
	f.add("locate", "Where the first string next occurs in the second, from 1, or 0 (Flink).",
		func3(tText, tText, tInt4, tInt4, locate).defaults("1"))
	f.add("starts_with, ^@, startswith", "Whether a string has a prefix.", func2(tText, tText, tBool, strings.HasPrefix))
	f.add("endswith", "Whether a string has a suffix (Flink).", func2(tText, tText, tBool, strings.HasSuffix))
	f.add("ascii", "The code point of the first character, or 0.", func1(tText, tInt4, func(s string) int64 {
		for _, r := range s {
			return int64(r)
		}
		return 0
	}))
	f.add("is_alpha", "Whether a string is one or more letters. False for NULL (Flink).", consistsOf(unicode.IsLetter))
	f.add("is_decimal", "Whether a string is a number. False for NULL (Flink).", textTest(func(s string) bool {
		_, whole := leadingNumber(s)
		return whole
	}))
	f.add("is_digit", "Whether a string is one or more digits. False for NULL (Flink).", consistsOf(unicode.IsDigit))
}

func byteCount(s string) int64 { return int64(len(s)) }

func bitCount(s string) (int64, *sqlerr.Error) {
	return expr.RangeOf(changelog.Int4).Check(8 * byteCount(s))
}

func locate(part, s string, start int64) int64 {
	from := skipCharacters(s, int(start-1))
	at := strings.Index(s[from:], part)
	if at < 0 {
		return 0
	}
	return int64(characterCount(s[:from+at]) + 1)
}

func nthOccurrence(s, part string, start, n int64) (int64, *sqlerr.Error) {
	if n < 1 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "the number of the occurrence must be positive")
	}
	if part == "" || start == 0 {
		return 0, nil
	}
	if start > 0 {
		from := skipCharacters(s, int(start-1))
		if at := nthIndex(s[from:], part, n); at >= 0 {
			return int64(characterCount(s[:from+at]) + 1), nil
		}
		return 0, nil
	}
	s = s[:skipCharacters(s, characterCount(s)+int(start)+1)]
	both, _ := appendReversed(nil, part+s)
	if at := nthIndex(unsafecast.String(both[:len(s)]), unsafecast.String(both[len(s):]), n); at >= 0 {
		return int64(characterCount(s[:len(s)-at-len(part)]) + 1), nil
	}
	return 0, nil
}

// nthIndex returns where part occurs for the nth time, or -1. Where occurrences
// overlap at a regular step, only the bytes that each adds are compared.
func nthIndex(s, part string, n int64) int {
	at, step := strings.Index(s, part), len(part)
	for ; n > 1 && at >= 0; n-- {
		if step >= len(part) || !strings.HasPrefix(s[at+len(part):], part[len(part)-step:]) {
			if step = strings.Index(s[at+1:], part) + 1; step == 0 {
				return -1
			}
		}
		at += step
	}
	return at
}

// textTest declares a test that is false for NULL.
func textTest(holds func(string) bool) body {
	return vectorized(types{tText.Type}, tBool.Type, always(func(f *expr.Frame) {
		words, v := f.Words(), f.Args[0]
		for i := range words {
			words[i] = bit(!v.IsNull(i) && holds(v.Text(i)))
		}
	})).takesNulls().total()
}

func consistsOf(member func(rune) bool) body {
	return textTest(func(s string) bool { return s != "" && strings.TrimLeftFunc(s, member) == "" })
}

func declareSubstrings(f *family) {
	f.add("substr, substring", "The characters from a position on, counted from 1, or a number of them.", substrings(tText, skipCharacters)...)
	f.add("overlay", "Replaces the characters from a position on: as many as the new string has, or a given number.",
		overlays(tText, skipCharacters, characterCount)...)
	f.add("left", "The first n characters, or all but the last -n.", func2(tText, tInt4, tText, func(s string, n int64) string {
		if n < 0 {
			n += int64(characterCount(s))
		}
		return s[:skipCharacters(s, int(n))]
	}))
	f.add("right", "The last n characters, or all but the first -n.", func2(tText, tInt4, tText, func(s string, n int64) string {
		if n >= 0 {
			n -= int64(characterCount(s))
		}
		return s[skipCharacters(s, int(-n)):]
	}))
	f.add("btrim, trim", "Removes the given characters from both ends.", trimming(strings.Trim, strings.TrimFunc))
	f.add("ltrim", "Removes the given characters from the start.", trimming(strings.TrimLeft, strings.TrimLeftFunc))
	f.add("rtrim", "Removes the given characters from the end.", trimming(strings.TrimRight, strings.TrimRightFunc))
}

func trimming(bySearch func(s, set string) string, byTest func(string, func(rune) bool) string) body {
	return func2(tText, tText, tText, func(s, set string) string {
		if !bothLong(s, set) {
			return bySearch(s, set)
		}
		places := placesOf(set)
		return byTest(s, func(r rune) bool { return places[r] > 0 })
	}).defaults(" ")
}

var errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

// substrings declares substr for text or bytea. skip returns the size of the first n units.
func substrings(t codec[string], skip func(s string, n int) int) []body {
	bounded := try3(t, tInt4, tInt4, t, func(s string, start, count int64) (string, *sqlerr.Error) {
		if count < 0 {
			return "", errNegativeLength
		}
		s = s[skip(s, int(start-1)):]
		return s[:skip(s, int(count+min(start-1, 0)))], nil
	})
	bounded.TotalFor = func(args []*expr.Expr) bool {
		count, ok := args[2].Word()
		return ok && count >= 0
	}
	return []body{func2(t, tInt4, t, func(s string, start int64) string { return s[skip(s, int(start-1)):] }), bounded}
}

func overlays(t codec[string], skip func(s string, n int) int, length func(string) int) []body {
	overlay := func(dst []byte, s, placed string, start, count int64) ([]byte, *sqlerr.Error) {
		if start <= 0 {
			return nil, errNegativeLength
		}
		dst = append(append(dst, s[:skip(s, int(start-1))]...), placed...)
		return append(dst, s[skip(s, int(start-1+count)):]...), nil
	}
	return []body{
		append3(t, t, tInt4, t, func(dst []byte, s, placed string, start int64) ([]byte, *sqlerr.Error) {
			return overlay(dst, s, placed, start, int64(length(placed)))
		}),
		append4(t, t, tInt4, tInt4, t, overlay),
	}
}

// withPadding adds to b, whose first parameter is text, an overload that sees the trailing spaces of a char(n) there.
func withPadding(b body) []body {
	padded := b
	padded.Params = append(types{changelog.Padded.Type()}, b.Params[1:]...)
	return []body{b, padded}
}
