package function

import (
	"cmp"
	"strings"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/template"
	"streamsql/internal/sqlerr"
)

const (
	formattingFamily = "Formatting"
	// flinkPattern is the pattern that Flink's functions assume.
	flinkPattern = "yyyy-MM-dd HH:mm:ss"
)

type templateArg = prepared[*template.Time]

var (
	tTemplate = preparedTemplate(func(text string) (*template.Time, *sqlerr.Error) { return template.Postgres(text), nil })
	tPattern  = preparedTemplate(template.Java)
)

// preparedTemplate limits the length of a template, which is some fifty times as large when compiled.
func preparedTemplate[T any](compile func(string) (*T, *sqlerr.Error)) codec[prepared[*T]] {
	return preparedText(func(text string) (*T, *sqlerr.Error) {
		if len(text) > 64<<10 {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "template is too long").WithDetail("A template may have 64 kB.")
		}
		return compile(text)
	})
}

func init() {
	register(formattingFamily, declareTemplateFunctions)
	register(formattingFamily, declarePatternFunctions)
}

func declareTemplateFunctions(f *family) {
	f.add("to_char", "Writes a timestamp or an interval by one of PostgreSQL's templates.",
		append(forTimestamps(func(t codec[int64], zone *time.Location) body { return formatTimestamps(t, tTemplate, zone) }),
			append2(tInterval, tTemplate, tText, func(dst []byte, v datetime.Interval, t templateArg) ([]byte, *sqlerr.Error) {
				if t.err != nil || v.IsInfinite() {
					return dst, cmp.Or(t.err, expr.ErrNull)
				}
				return t.value.AppendInterval(dst, v)
			}))...)
	f.add("to_date", "Reads a date by a template, or else as yyyy-MM-dd. A constant with MMM is a Java pattern, and then a misfit is NULL.",
		perSite(func(s *expr.Site) body {
			if v, ok := s.Constant(1); ok && isJavaPattern(v.Text(0)) {
				return try2(tText, tPattern, tDate, func(text string, t templateArg) (int64, *sqlerr.Error) {
					local, err := parsePattern(text, t, nil)
					return datetime.TimestampToDate(local), err
				})
			}
			return try2(tText, tTemplate, tDate, func(text string, t templateArg) (int64, *sqlerr.Error) {
				if t.err != nil {
					return 0, t.err
				}
				local, _, err := t.value.Parse(text)
				return datetime.TimestampToDate(local), err
			})
		}),
		readLeniently(tDate.Type))
	f.add("to_timestamp", "Reads an instant by a template. Given no template, or a Java pattern with "+
		"MMM or both HH and mm, it is Flink's function: it gives a timestamp without a zone, or NULL.",
		perSite(func(s *expr.Site) body {
			if s.Result.Kind == changelog.Timestamp {
				return try2(tText, tPattern, tTimestamp, func(text string, t templateArg) (int64, *sqlerr.Error) {
					return parsePattern(text, t, nil)
				})
			}
			return try2(tText, tTemplate, tTimestampTZ, func(text string, t templateArg) (int64, *sqlerr.Error) {
				return parseInstant(text, t, s.Env.Location())
			})
		}).stable().returning(func(args []*expr.Expr) changelog.Type {
			if text, _ := literalText(args[1]); isJavaPattern(text) {
				return tTimestamp.Type
			}
			return tTimestampTZ.Type
		}),
		inlined(types{tText.Type}, tTimestamp.Type, func(args []*expr.Expr) (*expr.Expr, error) {
			if text, ok := literalText(args[0]); ok {
				if seconds, err := expr.Cast(expr.Literal(text), tFloat8.Type, expr.Implicit); err == nil {
					return expr.Call("to_timestamp", seconds)
				}
			}
			return readLeniently(tTimestamp.Type).Inline(args)
		}))
}

// isJavaPattern reports whether a template makes sense only as a pattern of Java's, where mm is the minute and MMM a month's name.
func isJavaPattern(text string) bool {
	has := func(part string) bool { return strings.Contains(text, part) }
	hasHour := has("HH") && !has("HH24") || has("hh") && has("MM")
	return hasHour && has("mm") || has("MMM") && !has("MMMI")
}

func declarePatternFunctions(f *family) {
	asTimestamp := types{tTimestamp.Type}
	f.add("date_format", "Writes a timestamp by a Java pattern, such as yyyy-MM-dd HH:mm.",
		append(forTimestamps(func(t codec[int64], zone *time.Location) body { return formatTimestamps(t, tPattern, zone) }),
			castingArgs("date_format", types{tDate.Type, tText.Type}, asTimestamp, tText.Type),
			castingArgs("date_format", types{tText.Type, tText.Type}, asTimestamp, tText.Type))...)
	f.add("from_unixtime", "Writes seconds since 1970 by a Java pattern, in the session's time zone.",
		fromUnixTime(tInt4.Type), fromUnixTime(tInt8.Type), fromUnixTime(tNumeric.Type), fromUnixTime(tFloat8.Type))
	f.add("unix_timestamp", "Reads text by a Java pattern as seconds since 1970, or NULL.", zoned(func(zone *time.Location) body {
		return try2(tText, tPattern, tInt8, func(text string, t templateArg) (int64, *sqlerr.Error) {
			ts, err := parsePattern(text, t, zone)
			return datetime.FloorDiv(ts, datetime.Second), err
		})
	}).defaults(flinkPattern))
	f.add("to_timestamp_ltz", "Reads an instant by a Java pattern, in the given zone or in UTC, or gives NULL.",
		try3(tText, tPattern, tJavaZone, tTimestampTZ, func(text string, t templateArg, zone zoneArg) (int64, *sqlerr.Error) {
			if zone.err != nil {
				return 0, zone.err
			}
			return parsePattern(text, t, zone.value)
		}).defaults(flinkPattern, "UTC"))
	f.add("convert_tz", "Converts a wall clock time, as text, from one zone to another, or gives NULL.",
		append3(tText, tJavaZone, tJavaZone, tText, convertZone))
}

// readLeniently declares a cast from text that gives NULL where it would fail.
func readLeniently(t changelog.Type) body {
	return inlined(types{tText.Type}, t, func(args []*expr.Expr) (*expr.Expr, error) {
		cast, err := expr.Cast(args[0], t, expr.Explicit)
		if sqlerr.Is(err, sqlerr.InvalidDatetimeFormat) || sqlerr.Is(err, sqlerr.DatetimeFieldOverflow) {
			return expr.Null(t), nil
		} else if err != nil {
			return nil, err
		}
		return expr.Try(cast), nil
	})
}

// formatTimestamps writes timestamps by a template. An infinity gives NULL.
func formatTimestamps(t codec[int64], templates codec[templateArg], zone *time.Location) body {
	general := append2(t, templates, tText, func(dst []byte, ts int64, t templateArg) ([]byte, *sqlerr.Error) {
		switch {
		case t.err != nil:
			return dst, t.err
		case datetime.IsInfinite(ts):
			return dst, expr.ErrNull
		}
		return t.value.AppendTimestamp(dst, ts, zone), nil
	})
	b := vectorized(general.Params, general.Result, func(s *expr.Site) expr.Kernel {
		if constant, ok := s.Constant(1); ok {
			if compiled := templates.read(constant, nil)[0]; compiled.err == nil {
				return constantTemplateKernel(compiled.value, zone)
			}
		}
		return general.Kernel(s)
	})
	b.TotalFor = func(args []*expr.Expr) bool {
		const short = 1 << 10 // so that no batch of results can be too large
		return args[1].Op == expr.OpConstant && len(args[1].Value) <= short && templates.read(args[1].Vector(), nil)[0].err == nil
	}
	return b
}

// constantTemplateKernel gives a row the previous row's span if it is in the same
// day, minute or whatever the template resolves, as it mostly is in a stream.
func constantTemplateKernel(t *template.Time, zone *time.Location) expr.Kernel {
	resolution, shifts := t.Resolution(), zone != nil && zone != time.UTC
	return func(f *expr.Frame) {
		var start, end, word int64
		out := f.Words()
		for i, ts := range f.Args[0].Words[:len(out)] {
			local := ts
			if shifts {
				local = datetime.ToLocal(ts, zone)
			}
			if local < start || local >= end || shifts && resolution == 1 {
				if datetime.IsInfinite(ts) {
					f.Fail(i, expr.ErrNull)
				} else if !f.Out.IsNull(i) {
					start = local - datetime.FloorMod(local, resolution)
					end, word = start+resolution, endSpan(f, i, t.AppendTimestamp(f.Out.Data, ts, zone), nil)
					if f.Out.IsNull(i) {
						end = start // too large, and not to be reused
					}
				}
			}
			out[i] = word
		}
	}
}

func parseInstant(text string, t templateArg, zone *time.Location) (int64, *sqlerr.Error) {
	if t.err != nil {
		return 0, t.err
	}
	local, given, err := t.value.Parse(text)
	if given != nil {
		zone = given
	}
	return datetime.FromLocal(local, zone), err
}

// parsePattern gives NULL for text that does not fit, as Flink does.
func parsePattern(text string, t templateArg, zone *time.Location) (int64, *sqlerr.Error) {
	ts, err := parseInstant(text, t, zone)
	if err != nil {
		return 0, cmp.Or(t.err, expr.ErrNull)
	}
	return ts, nil
}

func convertZone(dst []byte, text string, from, to zoneArg) ([]byte, *sqlerr.Error) {
	if from.err != nil {
		return dst, from.err
	}
	ts, err := datetime.Reader{Zone: from.value}.TimestampTZ([]byte(text))
	if err != nil {
		return dst, expr.ErrNull
	}
	return datetime.AppendTimestamp(dst, datetime.Truncate(datetime.ToLocal(ts, to.value), datetime.UnitSecond)), to.err
}

func fromUnixTime(seconds changelog.Type) body {
	return inlined(types{seconds, tText.Type}, tText.Type, func(args []*expr.Expr) (*expr.Expr, error) {
		instant, err := expr.Call("to_timestamp_ltz", args[0], expr.Int(changelog.Int4, 0))
		if err != nil {
			return nil, err
		}
		return expr.Call("date_format", instant, args[1])
	}).defaults(flinkPattern)
}
