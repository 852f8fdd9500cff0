package function

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register(datetimeFamily, func(f *family) {
		instant := func(env *expr.Env) int64 { return env.Now }
		local := func(env *expr.Env) int64 { return datetime.ToLocal(env.Now, env.Location()) }
		f.add("now, transaction_timestamp, statement_timestamp", "When the transaction began, or in a continuous query the step.",
			currentTime(tTimestampTZ, instant))
		f.add("current_timestamp", "The same as now, perhaps rounded to some fraction digits.",
			currentTime(tTimestampTZ, instant), roundedCurrentTime(tTimestampTZ, instant))
		f.add("proctime, current_row_timestamp", "The processing time: when the row is taken in.", currentTime(tTimestampTZ, instant))
		f.add("localtimestamp", "The session's wall clock at now.", currentTime(tTimestamp, local), roundedCurrentTime(tTimestamp, local))
		clock := func(env *expr.Env) int64 { return datetime.FloorMod(local(env), datetime.Day) }
		f.add("localtime, current_time", "The session's time of day at now, without a zone.",
			currentTime(tTime, clock), roundedCurrentTime(tTime, clock))
		f.add("current_date", "The session's date at now.",
			currentTime(tDate, func(env *expr.Env) int64 { return datetime.TimestampToDate(local(env)) }))
		f.add("unix_timestamp", "The seconds from 1970 to now.",
			currentTime(tInt8, func(env *expr.Env) int64 { return env.Now / datetime.Second }))
		f.add("current_watermark", "The watermark that a row found, given its time column. NULL until there is one, and in a plain SELECT.",
			noWatermark(tTimestamp), noWatermark(tTimestampTZ))
		f.add("clock_timestamp", "The time at which the function is called.",
			func0(tTimestampTZ, func() int64 { return time.Now().UnixMicro() }).volatile())
		f.add("timeofday", "The time at which the function is called, as text.", zoned(func(zone *time.Location) body {
			return func0(tText, func() string { return time.Now().In(zone).Format("Mon Jan 02 15:04:05.000000 2006 MST") })
		}).volatile())
	})
}

// noWatermark is current_watermark in a query that has none. In any other, the planner replaces the call.
func noWatermark(t codec[int64]) body {
	return rowwise(types{t.Type}, t.Type, eachRow(func(*changelog.Vector, []*changelog.Vector, int) *sqlerr.Error { return expr.ErrNull })).volatile()
}

func currentTime(t codec[int64], read func(*expr.Env) int64) body {
	return vectorized(nil, t.Type, func(s *expr.Site) expr.Kernel {
		return func(f *expr.Frame) {
			now, out := read(s.Env), f.Words()
			for i := range out {
				out[i] = now
			}
		}
	}).clock().total().cheap()
}

func roundedCurrentTime(t codec[int64], read func(*expr.Env) int64) body {
	return perSite(func(s *expr.Site) body {
		return func1(tInt4, t, func(precision int64) int64 { return datetime.RoundMicros(read(s.Env), int(precision)) })
	}).clock()
}
