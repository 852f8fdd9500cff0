package function

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func declareRewrites(f *family) {
	f.add("lower", "In lower case.", recasing('A', appendLower))
	f.add("casefold", "In the one form that is the same for any case.", recasing('A', appendFolded))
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
	f.add("normalize", "In a Unicode normal form: NFC, NFD, NFKC or NFKD. Unlike PostgreSQL, it puts U+034F after each 30 combining marks in a row.",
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
			for i := 0; i < len(words) && len(data) <= changelog.MaxValueBytes; i++ {
				text := f.Args[0].Bytes(i)
				words[i], data = changelog.SpanWord(len(data), len(text)), append(data, text...)
			}
			if f.Out.Data = slices.Grow(data, 8); len(data) > changelog.MaxValueBytes || !flipCase(f.Out.Data, first) {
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

// appendFolded applies Unicode's simple case folding.
func appendFolded(dst []byte, s string) ([]byte, *sqlerr.Error) {
	return appendRecased(dst, s, 'A', func(r rune) rune {
		switch {
		case r == 'İ' || r == 'ı':
			return r
		case unicode.Is(unicode.Cherokee, r):
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}), nil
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
	if grows := len(to) - len(from); grows > 0 && len(s)*len(to) > changelog.MaxValueBytes && from != "" &&
		len(s)+grows*strings.Count(s, from) > changelog.MaxValueBytes {
		return nil, changelog.ErrTooLarge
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

// placesOf returns where each character first occurs in set, counted from 1.
func placesOf(set string) map[rune]int {
	places, n := make(map[rune]int), 0
	for _, r := range set {
		if n++; places[r] == 0 {
			places[r] = n
		}
	}
	return places
}

// bothLong reports whether searching set for each character of s would cost more than making a table of it.
func bothLong(s, set string) bool { return min(len(s), len(set)) > 256 }

func appendTranslated(dst []byte, s, from, to string) ([]byte, *sqlerr.Error) {
	if bothLong(s, from) {
		places, substitutes := placesOf(from), []rune(to)
		return append(dst, strings.Map(func(r rune) rune {
			switch place := places[r]; {
			case place == 0:
				return r
			case place <= len(substitutes):
				return substitutes[place-1]
			}
			return -1
		}, s)...), nil
	}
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
