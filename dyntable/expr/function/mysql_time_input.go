package function

import (
	"strings"
	"time"

	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(mysqlFamily, func(f *family) {
		const doc = "Reads a time in MySQL's forms. Other text gives NULL, or an error if strict."
		f.add("mysql_datetime", doc, mysqlInput(tTimestamp, "DATETIME", (*timeReader).datetime))
		f.add("mysql_time", doc, mysqlInput(tTime, "TIME", (*timeReader).time))
		f.add("mysql_str_to_date", "MySQL's date function of that name.", try2(tText, tText, tTimestamp, func(s, format string) (int64, *sqlerr.Error) {
			r := timeReader{rest: s}
			r.formatted(format)
			ts, valid := r.timestamp()
			return orNull(ts, valid && !r.failed)
		}).total())
	})
}

// timeReader takes the parts of a time from the start of a text.
type timeReader struct {
	civil
	rest   string
	failed bool
	// err is set for a value that MySQL has and we do not.
	err *sqlerr.Error
}

func mysqlInput(result codec[int64], name string, read func(*timeReader) (int64, bool)) body {
	return perSite(func(*expr.Site) body {
		var r timeReader
		return try2(tText, tBool, result, func(s string, strict bool) (int64, *sqlerr.Error) {
			r = timeReader{rest: strings.TrimSpace(s)}
			switch value, valid := read(&r); {
			case r.err != nil:
				return 0, r.err
			case valid && !r.failed && (r.rest == "" || !strict):
				return value, nil
			case strict:
				return 0, sqlerr.New(sqlerr.InvalidDatetimeFormat, "incorrect %s value: %q", name, s)
			}
			return 0, expr.ErrNull
		})
	})
}

const decimalDigits = "0123456789"

// digitsAhead counts the digits that come next, up to those of a whole timestamp.
func (r *timeReader) digitsAhead() int {
	ahead := r.rest[:min(len(r.rest), len("YYYYMMDDhhmmss"))]
	return len(ahead) - len(strings.TrimLeft(ahead, decimalDigits))
}

// number reads from one digit up to most.
func (r *timeReader) number(most int) (n int) {
	length := min(r.digitsAhead(), most)
	for _, digit := range r.rest[:length] {
		n = n*10 + int(digit-'0')
	}
	r.rest, r.failed = r.rest[length:], r.failed || length == 0
	return n
}

func (r *timeReader) readYear(most int) {
	short := min(r.digitsAhead(), most) <= 2
	if r.year = r.number(most); short {
		r.year = 1970 + (r.year+30)%100
	}
}

func (r *timeReader) readFraction() {
	length := min(r.digitsAhead(), datetime.MaxPrecision)
	for r.micros = r.number(length); length < datetime.MaxPrecision; length++ {
		r.micros *= 10
	}
	r.rest = strings.TrimLeft(r.rest, decimalDigits)
}

// skip passes over separators, and reports whether there were any, with a digit after them.
func (r *timeReader) skip(separators string) bool {
	rest := strings.TrimLeft(r.rest, separators)
	if len(rest) == len(r.rest) || rest == "" || rest[0] < '0' || rest[0] > '9' {
		return false
	}
	r.rest = rest
	return true
}

func (r *timeReader) datetime() (int64, bool) {
	const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	length := r.digitsAhead()
	packed := length > 4
	if packed && length != 8 && length < 14 {
		r.readYear(2)
	} else {
		r.readYear(4)
	}
	for i, part := range [...]*int{&r.month, &r.day, &r.hour, &r.minute, &r.second} {
		separators := punctuation
		if i == 2 {
			separators += " T"
		}
		if !r.skip(separators) && (!packed || r.digitsAhead() == 0) {
			break
		}
		*part = r.number(2)
	}
	if r.failed = r.failed || r.digitsAhead() > 0; r.skip(".") {
		r.readFraction()
	}
	if r.rest != "" && (r.rest[0] == '+' || r.rest[0] == '-') {
		r.err = sqlerr.Unsupported("a time with an offset in the MySQL dialect").WithHint("Write the time in the session's zone.")
	}
	return r.timestamp()
}

var errMySQLTime = sqlerr.Unsupported("a TIME outside one day in the MySQL dialect").WithHint("Keep a duration as a number of seconds.")

func (r *timeReader) time() (int64, bool) {
	if whole := *r; len(r.rest) >= len("YYMMDDhhmmss") && (strings.ContainsAny(r.rest, " T") || r.digitsAhead() >= len("YYMMDDhhmmss")) {
		if _, valid := whole.datetime(); valid && !whole.failed {
			*r = whole
			return r.clock(), true
		}
	}
	negative := r.skip("-")
	if r.hour = r.number(7); r.skip(":") {
		if r.minute = r.number(2); r.skip(":") {
			r.second = r.number(2)
		}
	} else {
		r.hour, r.minute, r.second = r.hour/10000, r.hour/100%100, r.hour%100
	}
	if r.skip(".") {
		r.readFraction()
	}
	if negative || r.hour > 23 || r.skip(" ") {
		r.err = errMySQLTime
	}
	return r.clock(), r.minute < 60 && r.second < 60
}

// formatted reads what a format of STR_TO_DATE describes. The text may end early.
func (r *timeReader) formatted(format string) {
	for i := 0; i < len(format) && !r.failed; i++ {
		r.rest = strings.TrimLeft(r.rest, " ")
		switch c := format[i]; {
		case r.rest == "":
			return
		case c == '%' && i+1 < len(format):
			i++
			r.part(format[i])
		case c != ' ':
			r.rest, r.failed = r.rest[1:], r.rest[0] != c
		}
	}
}

func (r *timeReader) word(word string) bool {
	found := len(r.rest) >= len(word) && strings.EqualFold(r.rest[:len(word)], word)
	if found {
		r.rest = r.rest[len(word):]
	}
	return found
}

func (r *timeReader) part(letter byte) {
	switch letter {
	case 'Y':
		r.readYear(4)
	case 'y':
		r.readYear(2)
	case 'm', 'c':
		r.month = r.number(2)
	case 'M', 'b':
		for r.month = 12; r.month > 0; r.month-- {
			if name := time.Month(r.month).String(); letter == 'M' && r.word(name) || r.word(name[:3]) {
				return
			}
		}
	case 'd', 'e':
		r.day = r.number(2)
	case 'H', 'k':
		r.hour = r.number(2)
	case 'h', 'I', 'l':
		hour := r.number(2)
		r.hour, r.failed = hour%12, hour < 1 || hour > 12
	case 'i':
		r.minute = r.number(2)
	case 's', 'S':
		r.second = r.number(2)
	case 'f':
		r.readFraction()
	case 'p':
		if r.word("PM") {
			r.hour += 12
		} else {
			r.failed = !r.word("AM")
		}
	case 'T', 'r':
		r.formatted(clockFormats[letter])
	default:
		r.failed = true
	}
}
