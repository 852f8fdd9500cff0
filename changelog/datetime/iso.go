package datetime

import "encoding/binary"

// ParseISO reads the spelling that machines write, without allocating:
// YYYY-MM-DD, then optionally T or a space, hh:mm:ss, up to nine fraction digits,
// and Z or an offset. It returns the timestamp as written and, if there was a
// zone, what to subtract from it to reach UTC. It is not ok for any other text,
// which a [Reader] may still accept.
func ParseISO(b []byte) (local, offset int64, zoned, ok bool) {
	const dateSize, size = len("2006-01-02"), len("2006-01-02 15:04:05")
	if len(b) != dateSize && len(b) < size {
		return 0, 0, false, false
	}
	const yearMonth, yearMonthSeparators = 0x2d30302d30303030, 0xff0000ff00000000 // "0000-00-"
	head, ok := digitPairs(b, yearMonth, yearMonthSeparators)
	year, month := int(head&0xff*100+head>>16&0xff), int(head>>40&0xff)
	day := int(b[8]-'0')*10 + int(b[9]-'0')
	if !ok || !isDigit(b[9]) || year == 0 || !ValidDay(year, month, day) {
		return 0, 0, false, false
	}
	local = DateOf(year, month, day) * Day
	if len(b) == dateSize {
		return local, 0, false, true
	}
	const clock, clockSeparators = 0x30303a30303a3030, 0x0000ff0000ff0000 // "00:00:00"
	tail, ok := digitPairs(b[dateSize+1:], clock, clockSeparators)
	hour, minute, second := int64(tail&0xff), int64(tail>>24&0xff), int64(tail>>48&0xff)
	if !ok || b[dateSize] != ' ' && b[dateSize] != 'T' || hour > 23 || minute > 59 || second > 59 {
		return 0, 0, false, false
	}
	local += (hour*3600 + minute*60 + second) * Second
	if b = b[size:]; len(b) > 1 && b[0] == '.' {
		micros, n := fractionMicros(b[1:])
		local, b = local+micros, b[1+n:]
	}
	if len(b) == 0 {
		return local, 0, false, true
	}
	offset, ok = parseISOOffset(b)
	return local, offset, ok, ok
}

// digitPairs checks eight bytes at once against a template of zeros and
// separators. Byte i of the result is the number that bytes i and i+1 spell.
func digitPairs(b []byte, template, separators uint64) (pairs uint64, ok bool) {
	x := binary.LittleEndian.Uint64(b) ^ template
	return x*10 + x>>8, (x|(x+0x0606060606060606))&0xf0f0f0f0f0f0f0f0|x&separators == 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// fractionMicros reads the n digits that begin s as a fraction of a second, rounded half to even.
func fractionMicros[T string | []byte](s T) (micros int64, n int) {
	for ; n < len(s) && n < MaxPrecision && isDigit(s[n]); n++ {
		micros = micros*10 + int64(s[n]-'0')
	}
	if n < MaxPrecision || n == len(s) || !isDigit(s[n]) {
		return micros * precisionUnits[n], n
	}
	next, inexact := s[n], false
	for n++; n < len(s) && isDigit(s[n]); n++ {
		inexact = inexact || s[n] != '0'
	}
	if next > '5' || next == '5' && (inexact || micros&1 != 0) {
		micros++
	}
	return micros, n
}

// maxOffsetHours bounds the offset that is written with a time.
const maxOffsetHours = 15

// parseISOOffset reads Z, +hh, +hhmm or +hh:mm.
func parseISOOffset(b []byte) (offset int64, ok bool) {
	if len(b) < 3 || b[0] != '+' && b[0] != '-' {
		return 0, len(b) == 1 && b[0] == 'Z'
	}
	pair := func(b []byte) (int64, bool) {
		return int64(b[0]-'0')*10 + int64(b[1]-'0'), isDigit(b[0]) && isDigit(b[1])
	}
	hours, okHours := pair(b[1:])
	minutes, okMinutes := int64(0), len(b) == 3
	if len(b) == 5 || len(b) == 6 && b[3] == ':' {
		minutes, okMinutes = pair(b[len(b)-2:])
	}
	if offset = hours*Hour + minutes*Minute; b[0] == '-' {
		offset = -offset
	}
	return offset, okHours && okMinutes && hours <= maxOffsetHours && minutes <= 59
}
