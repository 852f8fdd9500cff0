package expr

import (
	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// concatenateValues builds arrays and rows, which are stored alike.
func concatenateValues(f *Frame) {
	f.AppendEach(func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		start := len(out.Data)
		for a := 0; a < len(args) && len(out.Data)-start <= changelog.MaxValueBytes; a++ {
			out.Data = changelog.AppendValue(out.Data, args[a], i)
		}
		out.EndSpan(start)
		return nil
	})
}

// fieldKernel takes a field out of rows, without copying its bytes.
func fieldKernel(index int) Kernel {
	return func(f *Frame) {
		words, rows := f.Words(), f.Args[0]
		f.Out.ShareWith(rows)
		for i := range words {
			if words[i] = 0; f.Out.IsNull(i) {
				continue
			}
			rest := rows.Bytes(i)
			for range index {
				_, rest = changelog.SplitValue(rest)
			}
			switch {
			case changelog.StartsWithNull(rest):
				f.Out.Nulls.Set(i)
			case changelog.StartsWithWord(rest):
				words[i], _ = changelog.ReadWord(rest)
			default:
				value, after := changelog.ReadSpan(rest)
				offset, length := changelog.SpanOf(rows.Words[i])
				words[i] = changelog.SpanWord(offset+length-len(after)-len(value), len(value))
			}
		}
	}
}

var errNullKey = sqlerr.New(sqlerr.NullValueNotAllowed, "a map key cannot be NULL")

// AppendMap adds to out the map of the given keys and values, unless a key is NULL.
func AppendMap(out, keys, values *changelog.Vector) *sqlerr.Error {
	for i := range keys.Len() {
		if keys.IsNull(i) {
			return errNullKey
		}
	}
	out.AppendMap(keys, values)
	return nil
}

func mapKernel(t changelog.Type) Kernel {
	parts := changelog.NewParts(t)
	build := func(out *changelog.Vector, args []*changelog.Vector, i int) *sqlerr.Error {
		parts[0].Reset()
		parts[1].Reset()
		for a, arg := range args {
			if parts[a%2].AppendFrom(arg, i); len(parts[a%2].Data) > changelog.MaxValueBytes {
				return changelog.ErrTooLarge
			}
		}
		return AppendMap(out, parts[0], parts[1])
	}
	return func(f *Frame) { f.AppendEach(build) }
}
