package aggregate

import (
	"slices"

	"streamsql/changelog"
	"streamsql/changelog/jsonb"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// jsonWriter writes stored values of one type as JSON.
type jsonWriter struct {
	value  *changelog.Vector
	format pgtext.FormatFunc
}

// appendFirst appends the first value of row, and returns the rest of row too.
func (w jsonWriter) appendFirst(dst, row []byte) (text, rest []byte) {
	w.value.Reset()
	rest = w.value.ReadValue(row)
	return w.format(dst, w.value, 0), rest
}

func (u use) jsonWriter(arg int) jsonWriter {
	return jsonWriter{changelog.NewVector(u.args[arg]), pgtext.JSONFormatter(u.args[arg], u.env.Zone)}
}

// jsonCollector makes JSON of pieces, the first of which opens it.
func (u use) jsonCollector(piece func(dst, row []byte, first bool) ([]byte, *sqlerr.Error), closing string) (Function, error) {
	finish := func(dst, pieces []byte) ([]byte, *sqlerr.Error) {
		if pieces = append(pieces, closing...); u.Type.Kind == changelog.JSONB {
			return jsonb.AppendCanonical(dst, pieces)
		}
		return append(dst, pieces...), nil
	}
	return Function{Ordered: &collector{ordering: ordering{u.ordered().order, true}, piece: piece, finish: finish}}, nil
}

func jsonArray(u use) (Function, error) {
	element, structured := u.jsonWriter(0), u.args[0].Kind == changelog.Array || u.args[0].Kind == changelog.Row
	return u.jsonCollector(func(dst, row []byte, first bool) ([]byte, *sqlerr.Error) {
		switch {
		case first:
			dst = append(dst, '[')
		case structured && !changelog.StartsWithNull(row):
			dst = append(dst, ", \n "...)
		default:
			dst = append(dst, ", "...)
		}
		dst, _ = element.appendFirst(dst, row)
		return dst, nil
	}, "]")
}

func jsonObject(u use) (Function, error) {
	key, value := jsonWriter{changelog.NewVector(u.args[0]), pgtext.JSONKeyFormatter(u.args[0], u.env.Zone)}, u.jsonWriter(1)
	scalar := !slices.Contains(compositeKinds, u.args[0].Kind)
	errNullKey := sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	if u.Type.Kind == changelog.JSONB {
		errNullKey = sqlerr.New(sqlerr.InvalidParameterValue, "field name must not be null")
	}
	return u.jsonCollector(func(dst, row []byte, first bool) ([]byte, *sqlerr.Error) {
		switch {
		case changelog.StartsWithNull(row):
			return dst, errNullKey
		case !scalar:
			return dst, errCompositeKey
		case first:
			dst = append(dst, "{ "...)
		default:
			dst = append(dst, ", "...)
		}
		dst, row = key.appendFirst(dst, row)
		dst, _ = value.appendFirst(append(dst, " : "...), row)
		return dst, nil
	}, " }")
}

var compositeKinds = []changelog.Kind{changelog.JSON, changelog.JSONB, changelog.Array, changelog.Row, changelog.Map}

var errCompositeKey = sqlerr.New(sqlerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
