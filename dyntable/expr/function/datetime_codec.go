package function

import (
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

const datetimeFamily = "Dates and times"

// prepared is what a text argument stands for, or why it stands for nothing.
type prepared[T any] struct {
	value T
	err   *sqlerr.Error
}

// preparedText is the codec of a text parameter that must be looked up or
// compiled. That is done once for each run of equal texts, and prepare may keep the text.
func preparedText[T any](prepare func(string) (T, *sqlerr.Error)) codec[prepared[T]] {
	return codec[prepared[T]]{
		Type: changelog.Text.Type(),
		read: func(v *changelog.Vector, buf []prepared[T]) []prepared[T] {
			buf = resized(buf, v.Len())
			for i := range buf {
				if i > 0 && v.Text(i) == v.Text(i-1) {
					buf[i] = buf[i-1]
				} else {
					buf[i].value, buf[i].err = prepare(strings.Clone(v.Text(i)))
				}
			}
			return buf
		},
	}
}

// zoneArg is a time zone that is passed by name.
type zoneArg = prepared[*time.Location]

var (
	tZone     = preparedText(datetime.LookupZone)
	tJavaZone = preparedText(datetime.JavaZone)
)

// timeUnit is a unit that is passed by name. It is NoUnit if the name is unknown.
type timeUnit struct {
	datetime.Unit
	name string
}

type unitArg = prepared[timeUnit]

var tUnit = preparedText(func(name string) (timeUnit, *sqlerr.Error) {
	name = strings.ToLower(name)
	return timeUnit{datetime.UnitNamed(strings.TrimPrefix(name, "sql_tsi_")), name}, nil
})

// refused is the error for a unit that a type does not have.
func (u timeUnit) refused(kind changelog.Kind) *sqlerr.Error {
	if u.Unit == datetime.NoUnit {
		return sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, u.name, kind)
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, u.name, kind)
}

// forTimestamps builds an overload for timestamps, where the zone is nil, and one for instants.
func forTimestamps(build func(t codec[int64], zone *time.Location) body) []body {
	return []body{build(tTimestamp, nil), zoned(func(zone *time.Location) body { return build(tTimestampTZ, zone) })}
}

// castingArgs declares an overload as a call of name with the arguments cast to other types.
func castingArgs(name string, params, targets types, result changelog.Type) body {
	return inlined(params, result, func(args []*expr.Expr) (*expr.Expr, error) {
		for i, target := range targets {
			var err error
			if args[i], err = expr.Cast(args[i], target, expr.Explicit); err != nil {
				return nil, err
			}
		}
		return expr.Call(name, args...)
	})
}

// commuted declares an operator as itself with the operands swapped.
func commuted(name string, left, right, result changelog.Type) body {
	return inlined(types{left, right}, result, func(args []*expr.Expr) (*expr.Expr, error) {
		return expr.Call(name, args[1], args[0])
	})
}
