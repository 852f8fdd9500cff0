package datetime

import (
	"time"

	"streamsql/internal/sqlerr"
)

// Reader reads dates and times in the spellings that PostgreSQL takes, with
// month before day where the order is in doubt. It refuses "now" and "today",
// so that a result depends only on the text and the zone.
type Reader struct {
	// Zone is that of an instant whose text names none.
	Zone *time.Location
}

// Date reads a date. A time and a zone may follow, and are dropped.
func (r Reader) Date(text []byte) (int64, *sqlerr.Error) {
	if len(text) == len("2006-01-02") {
		if local, _, _, ok := ParseISO(text); ok {
			return local / Day, nil
		}
	}
	m, err := r.read(string(text), "date", hasDate)
	if err == nil && !IsInfinite(m.date) && (m.date < MinDate || m.date > MaxDate) {
		err = sqlerr.New(sqlerr.DatetimeFieldOverflow, `date out of range: "%s"`, string(text))
	}
	return m.date, err
}

// Time reads a time of day, up to 24:00. A date and a zone are dropped.
func (r Reader) Time(text []byte) (int64, *sqlerr.Error) {
	if clock, fault := parseClock(string(text), false); fault == noFault && clock <= Day {
		return clock, nil
	}
	m, err := r.read(string(text), "time", hasClock)
	return m.clock, err
}

// Timestamp reads a timestamp without a zone. A zone in the text is dropped.
func (r Reader) Timestamp(text []byte) (int64, *sqlerr.Error) {
	if local, _, _, ok := ParseISO(text); ok {
		return local, nil
	}
	local, _, err := r.readTimestamp(string(text), "timestamp")
	return local, err
}

// TimestampTZ reads an instant.
func (r Reader) TimestampTZ(text []byte) (int64, *sqlerr.Error) {
	if local, offset, zoned, ok := ParseISO(text); zoned {
		return local - offset, nil
	} else if ok {
		return FromLocal(local, r.Zone), nil
	}
	local, zone, err := r.readTimestamp(string(text), "timestamp with time zone")
	return FromLocal(local, zone), err
}

func (r Reader) readTimestamp(text, typeName string) (local int64, zone *time.Location, err *sqlerr.Error) {
	m, err := r.read(text, typeName, hasDate)
	if err != nil {
		return 0, nil, err
	}
	if local, err = Combine(m.date, m.clock); err != nil {
		err = sqlerr.New(sqlerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, text)
	}
	return local, m.zone, err
}

// maxInput is longer than any sensible date, time or interval.
const maxInput = 256

func (r Reader) read(text, typeName string, needed fieldSet) (moment, *sqlerr.Error) {
	m := moment{zone: r.Zone, clockOnly: needed == hasClock}
	fault := badSyntax
	if len(text) <= maxInput {
		fault = m.decode(text, needed)
	}
	switch fault {
	case noFault:
		return m, nil
	case badField:
		return m, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	case badOffset:
		return m, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	case badZone:
		return m, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, m.zoneName)
	case needsClock:
		return m, sqlerr.Unsupported(`converting the text "%s" to a %s outside a literal`, text, typeName).
			WithHint("Use now() or current_date.")
	}
	return m, syntaxError(typeName, text)
}

func syntaxError(typeName, text string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
}

// fault is why a text cannot be read.
type fault uint8

const (
	noFault fault = iota
	badSyntax
	badField
	badOffset
	badZone
	needsClock
)
