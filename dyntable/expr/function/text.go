package function

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"streamsql/changelog"
	"streamsql/changelog/decimal"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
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
	f.add("octet_length", "The number of bytes.", func1(tText, tInt4, byteCount).cheap(), inlined(types{changelog.Char.Type()}, tInt4.Type,
		func(args []*expr.Expr) (*expr.Expr, error) {
			text, err := withPadding(args[0])
			if err != nil {
				return nil, err
			}
			return expr.Call("octet_length", text)
		}))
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
	f.add("is_alpha", "Whether a string is one or more letters (Flink).", consistsOf(unicode.IsLetter))
	f.add("is_decimal", "Whether a string is a number (Flink).", func1(tText, tBool, func(s string) bool {
		d, err := decimal.ParseString(s)
		return err == nil && d.IsFinite()
	}).takesNulls())
	f.add("is_digit", "Whether a string is one or more digits (Flink).", consistsOf(unicode.IsDigit))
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
	at := -1
	switch {
	case part == "":
	case start > 0:
		for from := skipCharacters(s, int(start-1)); n > 0; n, from = n-1, at+1 {
			if at = strings.Index(s[from:], part); at < 0 {
				return 0, nil
			}
			at += from
		}
	case start < 0:
		for to := skipCharacters(s, characterCount(s)+int(start)+1); n > 0; n, to = n-1, at+len(part)-1 {
			if at = strings.LastIndex(s[:to], part); at < 0 {
				return 0, nil
			}
		}
	}
	if at < 0 {
		return 0, nil
	}
	return int64(characterCount(s[:at]) + 1), nil
}

func consistsOf(member func(rune) bool) body {
	return func1(tText, tBool, func(s string) bool { return s != "" && strings.TrimLeftFunc(s, member) == "" }).takesNulls()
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
	f.add("btrim, trim", "Removes the given characters from both ends.", func2(tText, tText, tText, strings.Trim).defaults(" "))
	f.add("ltrim", "Removes the given characters from the start.", func2(tText, tText, tText, strings.TrimLeft).defaults(" "))
	f.add("rtrim", "Removes the given characters from the end.", func2(tText, tText, tText, strings.TrimRight).defaults(" "))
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

func declareRewrites(f *family) {
	f.add("lower, casefold", "In lower case.", recasing('A', appendLower))
	f.add("upper", "In upper case.", recasing('a', appendUpper))
	f.add("initcap", "With the first letter of each word in upper case, and the rest in lower.", append1(tText, tText, appendInitcap).total())
	f.add("reverse", "The characters in reverse order.", append1(tText, tText, appendReversed).total())
	f.add("replace", "Replaces each occurrence of the second string by the third.", append3(tText, tText, tText, tText, appendReplaced))
	f.add("translate", "Replaces each character of the second string by that of the third, or removes it.",
		append3(tText, tText, tText, tText, appendTranslated))
	f.add("repeat", "A string n times over.", append2(tText, tInt4, tText, appendRepeated))
	f.add("lpad", "Fills on the left, or cuts, to a length.", padding(true))
	f.add("rpad", "Fills on the right, or cuts, to a length.", padding(false))
	f.add("chr", "The character with a code point.", append1(tInt4, tText, appendCharacter))
	f.add("normalize", "In a Unicode normal form: NFC, NFD, NFKC or NFKD.",
		append2(tText, tText, tText, func(dst []byte, s, name string) ([]byte, *sqlerr.Error) {
			form, err := normalForm(name)
			return append(dst, form.String(s)...), err
		}).defaults("NFC"))
	f.add("is_normalized", "Whether a string is in a Unicode normal form.", try2(tText, tText, tBool, func(s, name string) (bool, *sqlerr.Error) {
		form, err := normalForm(name)
		return form.IsNormalString(s), err
	}).defaults("NFC"))
}

// recasing changes the case of a whole batch in one pass, if it is all ASCII.
func recasing(first byte, appendOne func([]byte, string) ([]byte, *sqlerr.Error)) body {
	b := append1(tText, tText, appendOne).total()
	byRow := b.Kernel
	b.Kernel = func(s *expr.Site) expr.Kernel {
		general := byRow(s)
		return func(f *expr.Frame) {
			words, data := f.Words(), f.Out.Data
			for i := 0; i < len(words) && len(data) <= expr.MaxValueBytes; i++ {
				text := f.Args[0].Bytes(i)
				words[i], data = changelog.SpanWord(len(data), len(text)), append(data, text...)
			}
			if f.Out.Data = slices.Grow(data, 8); len(data) > expr.MaxValueBytes || !flipCase(f.Out.Data, first) {
				f.Out.Data = f.Out.Data[:0]
				general(f)
			}
		}
	}
	return b
}

func appendLower(dst []byte, s string) ([]byte, *sqlerr.Error) {
	return appendRecased(dst, s, 'A', unicode.ToLower), nil
}

func appendUpper(dst []byte, s string) ([]byte, *sqlerr.Error) {
	return appendRecased(dst, s, 'a', unicode.ToUpper), nil
}

// appendRecased flips the case of the 26 letters from first on, and leaves what is not ASCII to recase.
func appendRecased(dst []byte, s string, first byte, recase func(rune) rune) []byte {
	if ascii := append(slices.Grow(dst, len(s)+8), s...); flipCase(ascii[len(dst):], first) {
		return ascii
	}
	for _, r := range s {
		dst = utf8.AppendRune(dst, recase(r))
	}
	return dst
}

func appendInitcap(dst []byte, s string) ([]byte, *sqlerr.Error) {
	inWord := false
	for _, r := range s {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(r))
		}
		inWord = unicode.IsLetter(r) || r >= '0' && r <= '9'
	}
	return dst, nil
}

func appendReversed(dst []byte, s string) ([]byte, *sqlerr.Error) {
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst, nil
}

func appendReplaced(dst []byte, s, from, to string) ([]byte, *sqlerr.Error) {
	if grows := len(to) - len(from); grows > 0 && len(s)*len(to) > expr.MaxValueBytes && from != "" &&
		len(s)+grows*strings.Count(s, from) > expr.MaxValueBytes {
		return nil, expr.ErrTooLarge
	}
	for from != "" {
		at := strings.Index(s, from)
		if at < 0 {
			break
		}
		if dst, s = append(dst, s[:at]...), s[at+len(from):]; to != "" {
			dst = append(dst, to...)
		}
	}
	return append(dst, s...), nil
}

func appendTranslated(dst []byte, s, from, to string) ([]byte, *sqlerr.Error) {
	for _, r := range s {
		if at := strings.IndexRune(from, r); at < 0 {
			dst = utf8.AppendRune(dst, r)
		} else {
			rest := to[skipCharacters(to, characterCount(from[:at])):]
			dst = append(dst, rest[:skipCharacters(rest, 1)]...)
		}
	}
	return dst, nil
}

func appendRepeated(dst []byte, s string, n int64) ([]byte, *sqlerr.Error) {
	size := len(s) * int(max(n, 0))
	if err := expr.CheckSize(size, len(dst)+size); err != nil {
		return nil, err
	}
	if size == 0 {
		return dst, nil
	}
	start := len(dst)
	for dst = append(slices.Grow(dst, size), s...); len(dst)-start < size; {
		dst = append(dst, dst[start:min(len(dst), 2*start+size-len(dst))]...)
	}
	return dst, nil
}

func padding(left bool) body {
	return append3(tText, tInt4, tText, tText, func(dst []byte, s string, length int64, fill string) ([]byte, *sqlerr.Error) {
		s = s[:skipCharacters(s, int(length))]
		missing, unit := int(length)-characterCount(s), characterCount(fill)
		if missing <= 0 || unit == 0 {
			return append(dst, s...), nil
		}
		if !left {
			dst, s = append(dst, s...), ""
		}
		dst, err := appendRepeated(dst, fill, int64(missing/unit))
		return append(append(dst, fill[:skipCharacters(fill, missing%unit)]...), s...), err
	}).defaults(" ")
}

func appendCharacter(dst []byte, code int64) ([]byte, *sqlerr.Error) {
	switch {
	case code < 0:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "character number must be positive")
	case code == 0:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	case !utf8.ValidRune(rune(code)):
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return utf8.AppendRune(dst, rune(code)), nil
}

func normalForm(name string) (norm.Form, *sqlerr.Error) {
	for form, known := range []string{norm.NFC: "NFC", norm.NFD: "NFD", norm.NFKC: "NFKC", norm.NFKD: "NFKD"} {
		if strings.EqualFold(name, known) {
			return norm.Form(form), nil
		}
	}
	return norm.NFC, sqlerr.New(sqlerr.InvalidParameterValue, "invalid normalization form: %s", name)
}

// withPadding returns a char(n) as text, with the trailing spaces that a cast would drop.
func withPadding(char *expr.Expr) (*expr.Expr, error) {
	text, err := expr.Call("concat", char)
	if err != nil {
		return nil, err
	}
	return expr.Case(expr.IsNotNull(char), text)
}
