package expr

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/guard"
	"streamsql/internal/sqlerr"
)

// castKernel converts between two types that [CanCast] allows.
func castKernel(from, to changelog.Type, context CastContext, zone *time.Location) Kernel {
	if from.Kind == changelog.Unknown {
		from = changelog.Text.Type()
	}
	switch f, t := from.Kind, to.Kind; {
	case Widens(from, to):
		return copyWords
	case f == changelog.Char && to.Alias == changelog.Padded:
		return formatText(from, zone)
	case from.Alias == changelog.Padded && t.IsText() && t != changelog.Char:
		return castVia(from, changelog.Char.Type(), to, context, zone)
	case f.IsText() && t.IsText():
		return fitText(to, context == Explicit)
	case f == changelog.Char && from.Modified:
		return castVia(from, changelog.Padded.Type(), to, context, zone)
	case f.IsText(), f == changelog.JSON && t == changelog.JSONB:
		return parseText(to, zone)
	case changesNesting(from, to) && from.IsNestedArray():
		return stackArrays(from, to, context, zone)
	case changesNesting(from, to):
		return nestArrays(from, to, context, zone)
	case f == t && len(to.Fields) > 0:
		return castFields(from, to, context, zone)
	case f == t && t == changelog.Numeric:
		return fitNumeric(to)
	case f == t:
		return roundTime(to)
	case t.IsText() && (to.Modified || t == changelog.Char):
		return castVia(from, changelog.Text.Type(), to, context, zone)
	case to.Modified:
		return castVia(from, to.Base(), to, context, zone)
	case t.IsText():
		return formatText(from, zone)
	case f == changelog.JSONB:
		return fromJSONB(to, zone)
	case f == changelog.Bytea || t == changelog.Bytea:
		return castBytea(f, t)
	case f.IsNumber() || f == changelog.Bool:
		return castNumber(f, t)
	}
	return castTime(from.Kind, to.Kind, zone)
}

func copyWords(f *Frame) {
	copy(f.Words(), f.Args[0].Words)
	f.Out.ShareWith(f.Args[0])
}

// mapWords makes a kernel of a function that gives the word for each row that is not NULL.
func mapWords(convert func(out, in *changelog.Vector, i int) (int64, *sqlerr.Error)) Kernel {
	return func(f *Frame) {
		words, in := f.Words(), f.Args[0]
		for i := range words {
			if words[i] = 0; f.Out.IsNull(i) {
				continue
			}
			if word, err := convert(f.Out, in, i); err != nil {
				f.Fail(i, err)
			} else {
				words[i] = word
			}
		}
	}
}

// appendValues makes a kernel of a function that appends each row's value, or fails and appends none.
func appendValues(convert func(out, in *changelog.Vector, i int) *sqlerr.Error) Kernel {
	fn := func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		return convert(out, args[0], i)
	}
	return func(f *Frame) { f.AppendEach(fn) }
}

func castVia(from, via, to changelog.Type, context CastContext, zone *time.Location) Kernel {
	first, second := newInner(castKernel(from, via, context, zone), via), castKernel(via, to, context, zone)
	return func(f *Frame) {
		between, errs := first.call(f.Args[0])
		f.errs = append(f.errs, errs...)
		f.Out.Nulls.Or(between.Nulls)
		f.Args[0] = between
		second(f)
	}
}

// fitText applies a length limit. Only an explicit cast may cut off more than spaces.
func fitText(to changelog.Type, explicit bool) Kernel {
	fit := mapWords(func(_, in *changelog.Vector, i int) (int64, *sqlerr.Error) {
		prefix, err := pgtext.FitText(in.Bytes(i), to, explicit)
		offset, _ := changelog.SpanOf(in.Words[i])
		return changelog.SpanWord(offset, len(prefix)), err
	})
	return func(f *Frame) {
		fit(f)
		f.Out.ShareWith(f.Args[0])
	}
}

func parseText(to changelog.Type, zone *time.Location) Kernel {
	parse := pgtext.Parser(to, zone)
	return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error { return parse(out, in.Bytes(i)) })
}

func formatText(from changelog.Type, zone *time.Location) Kernel {
	format := pgtext.Formatter(Settled(from), zone)
	return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
		switch start := len(out.Data); {
		case len(from.Fields) > 0:
			data, err := guard.Attempt(func() []byte { return format(out.Data, in, i) })
			if err != nil {
				return sqlerr.From(err)
			}
			out.Data = data
			out.EndSpan(start)
		case from.Kind != changelog.Bool:
			out.Data = format(out.Data, in, i)
			out.EndSpan(start)
		case in.IsTrue(i):
			out.AppendText("true")
		default:
			out.AppendText("false")
		}
		return nil
	})
}

// fromJSONB reads a scalar out of canonical text.
func fromJSONB(to changelog.Type, zone *time.Location) Kernel {
	if to.Kind == changelog.JSON {
		return copyWords
	}
	wanted, convert := "boolean", parseText(to, zone)
	if to.Kind == changelog.Numeric {
		wanted = "numeric"
	} else if to.Kind.IsNumber() {
		wanted, convert = "numeric", castVia(changelog.Text.Type(), changelog.Numeric.Type(), to, Explicit, zone)
	}
	scalars := changelog.NewVector(changelog.Text.Type())
	return func(f *Frame) {
		in := f.Args[0]
		for i := range f.Len {
			if f.Out.IsNull(i) {
				continue
			}
			switch found := jsonKind(in.Bytes(i)[0]); found {
			case wanted:
			case "null":
				f.Out.Nulls.Set(i)
			default:
				f.Fail(i, sqlerr.New(sqlerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", found, to))
			}
		}
		scalars.Words, scalars.Data, scalars.Nulls = in.Words, in.Data, f.Out.Nulls
		f.Args[0] = scalars
		convert(f)
	}
}

func jsonKind(first byte) string {
	switch first {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "numeric"
}

// castFields casts the values inside arrays, rows or maps, which take the types of the fields in turn.
func castFields(from, to changelog.Type, context CastContext, zone *time.Location) Kernel {
	parts := changelog.NewParts(from)
	casts := make([]*inner, len(to.Fields))
	results := make([]*changelog.Vector, len(casts))
	for i, field := range to.Fields {
		casts[i] = newInner(castKernel(from.Fields[i].Type, field.Type, context, zone), field.Type)
		results[i] = casts[i].Out
	}
	return appendValues(func(out, in *changelog.Vector, i int) *sqlerr.Error {
		header, _ := changelog.SplitArray(in.Bytes(i))
		in.Unpack(i, parts)
		for field, cast := range casts {
			if _, errs := cast.call(parts[field]); len(errs) > 0 {
				return errs[0].Err
			}
		}
		if to.Kind == changelog.Map {
			return AppendMap(out, results[0], results[1])
		}
		out.AppendShaped(changelog.ShapeOf(header), results)
		return nil
	})
}
