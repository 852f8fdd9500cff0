package datetime

import "strings"

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
	spaces  = " \t\n\r\v\f"
)

// cutRun splits s after the bytes of set that begin it.
func cutRun(s, set string) (run, rest string) {
	rest = strings.TrimLeft(s, set)
	return s[:len(s)-len(rest)], rest
}

func startsWith(s, set string) bool { return s != "" && strings.IndexByte(set, s[0]) >= 0 }

func cutSign(s string) (rest string, sign int) {
	if rest, found := strings.CutPrefix(s, "-"); found {
		return rest, -1
	}
	return strings.TrimPrefix(s, "+"), 1
}

// atoi reads a string of digits. A number that is too large for any field is capped.
func atoi(s string) (n int, ok bool) {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return 0, false
		}
		n = min(n*10+int(s[i]-'0'), 1<<40)
	}
	return n, s != ""
}

// parseClock reads h:m, h:m:s[.f] or m:s.f, with any number of hours. With
// minutesFirst, two numbers are minutes and seconds.
func parseClock(s string, minutesFirst bool) (int64, fault) {
	s, fraction, hasFraction := strings.Cut(s, ".")
	micros, size := fractionMicros(fraction)
	var parts [3]int
	n := 0
	for part := range strings.SplitSeq(s, ":") {
		value, ok := atoi(part)
		if !ok || n == len(parts) {
			return 0, badSyntax
		}
		parts[n] = value
		n++
	}
	if n < 2 || size < len(fraction) {
		return 0, badSyntax
	}
	if n == 2 && (hasFraction || minutesFirst) {
		parts = [3]int{0, parts[0], parts[1]}
	}
	clock, fits := mulAdd(int64(parts[0]), Hour, int64(parts[1])*Minute+int64(parts[2])*Second+micros)
	if !fits || parts[1] > 59 || parts[2] > 60 {
		return 0, badField
	}
	return clock, noFault
}

// MonthName returns the English name of a month, from 1.
func MonthName(month int) string { return monthNames[month-1] }

// WeekdayName returns the English name of a day, from 0 for Sunday.
func WeekdayName(weekday int) string { return weekdayNames[weekday] }

var (
	monthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	weekdayNames = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

// nameNumber returns the place, from 1, of the name that word spells or shortens, or else 0.
func nameNumber(names []string, word string) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(name[:len(word)], word) {
			return i + 1
		}
	}
	return 0
}
