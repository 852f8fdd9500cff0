package function

import (
	"math"
	"strings"
)

func init() {
	register(mysqlFamily, func(f *family) {
		const same = "MySQL's string function of that name."
		f.add("mysql_substring", same, func3(tText, tInt4, tInt4, tText, mysqlSubstring).defaults("2147483647"))
		f.add("mysql_substring_index", same, func3(tText, tText, tInt4, tText, substringIndex))
		f.add("mysql_locate", same, func3(tText, tText, tInt4, tInt4, mysqlLocate).defaults("1"))
		f.add("mysql_trim", "Removes the repeats of a string from the side LEADING, TRAILING or BOTH.", func3(tText, tText, tText, tText, mysqlTrim))
		f.add("mysql_find_in_set", same, func2(tText, tText, tInt4, findInSet))
		f.add("mysql_strcmp", same, func2(tText, tText, tInt4, func(a, b string) int64 { return int64(strings.Compare(a, b)) }))
		f.add("mysql_ascii", same, func1(tText, tInt4, func(s string) int64 {
			if s == "" {
				return 0
			}
			return int64(s[0])
		}))
		f.add("mysql_upper", same, recasing('a', appendUpper))
		f.add("mysql_lower", same, recasing('A', appendLower))
	})
}

func mysqlSubstring(s string, from, length int64) string {
	if from < 0 {
		from += int64(characterCount(s)) + 1
	}
	if from < 1 {
		return ""
	}
	s = s[skipCharacters(s, int(from-1)):]
	return s[:skipCharacters(s, int(length))]
}

func substringIndex(s, delimiter string, count int64) string {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count < 0 {
		end := len(s)
		for ; count < 0; count++ {
			if end = strings.LastIndex(s[:end], delimiter); end < 0 {
				return s
			}
		}
		return s[end+len(delimiter):]
	}
	rest := s
	for ; count > 0; count-- {
		var found bool
		if _, rest, found = strings.Cut(rest, delimiter); !found {
			return s
		}
	}
	return s[:len(s)-len(rest)-len(delimiter)]
}

func mysqlLocate(part, s string, from int64) int64 {
	if from < 1 || from > 1 && from-1 > int64(characterCount(s)) {
		return 0
	}
	rest := mysqlSubstring(s, from, math.MaxInt32)
	before, _, found := strings.Cut(rest, part)
	if !found {
		return 0
	}
	return from + int64(characterCount(before))
}

func mysqlTrim(s, part, side string) string {
	for part != "" && side != "TRAILING" && strings.HasPrefix(s, part) {
		s = s[len(part):]
	}
	for part != "" && side != "LEADING" && strings.HasSuffix(s, part) {
		s = s[:len(s)-len(part)]
	}
	return s
}

func findInSet(item, set string) int64 {
	var position int64
	for member := range strings.SplitSeq(set, ",") {
		if position++; member == item && set != "" {
			return position
		}
	}
	return 0
}
