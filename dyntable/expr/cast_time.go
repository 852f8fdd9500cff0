package expr

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

var errInfiniteTime = sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot convert infinite interval to time")

// castTime converts between different kinds of dates, times and intervals.
func castTime(from, to changelog.Kind, zone *time.Location) Kernel {
	switch {
	case to == changelog.Interval:
		return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
			out.AppendInterval(datetime.Interval{Micros: in.Words[i]})
			return nil
		})
	case from == changelog.Interval:
		return mapWords(func(_, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
			if in.Interval(i).IsInfinite() {
				return 0, errInfiniteTime
			}
			return datetime.FloorMod(in.Interval(i).Micros, datetime.Day), nil
		})
	}
	return mapWords(func(_, in *changelog.Vector, i int) (local int64, err *sqlerr.Error) {
		local = in.Words[i]
		switch {
		case datetime.IsInfinite(local) && to == changelog.Time:
			return 0, ErrNull
		case datetime.IsInfinite(local):
			return local, nil
		case from == changelog.TimestampTZ:
			local = datetime.ToLocal(local, zone)
		case from == changelog.Date:
			if local, err = datetime.DateToTimestamp(local); err != nil {
				return 0, err
			}
		}
		switch to {
		case changelog.Date:
			return datetime.TimestampToDate(local), nil
		case changelog.Time:
			return datetime.FloorMod(local, datetime.Day), nil
		case changelog.TimestampTZ:
			local = datetime.FromLocal(local, zone)
		default:
		}
		return datetime.CheckTimestamp(local)
	})
}

// roundTime applies the precision of a time, a timestamp or an interval.
func roundTime(to changelog.Type) Kernel {
	if to.Kind == changelog.Interval {
		return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
			out.AppendInterval(pgtext.FitInterval(in.Interval(i), to))
			return nil
		})
	}
	return func(f *Frame) {
		words := f.Words()
		for i, micros := range f.Args[0].Words[:len(words)] {
			words[i] = pgtext.FitTime(micros, to)
		}
	}
}
