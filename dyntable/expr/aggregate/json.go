package aggregate

import (
	"bytes"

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

// jsonRules are the variants of the JSON aggregates.
type jsonRules struct {
	// strict leaves out NULL values, and unique refuses a repeated key.
	strict, unique bool
}

// jsonCollector makes JSON of pieces between brackets. Each piece starts with a comma and a space.
func jsonCollector(u use, opening, closing string, piece func(dst, row []byte, first bool) ([]byte, *sqlerr.Error)) (Function, error) {
	var text []byte
	finish := func(dst, pieces []byte) ([]byte, *sqlerr.Error) {
		text = append(append(append(text[:0], opening...), bytes.TrimLeft(pieces, ", \n")...), closing...)
		if u.Type.Kind == changelog.JSONB {
			return jsonb.AppendCanonical(dst, text)
		}
		return append(dst, text...), nil
	}
	return Function{Ordered: &collector{ordering: ordering{u.ordered().order, true}, piece: piece, finish: finish}}, nil
}

func (r jsonRules) array(u use) (Function, error) {
	element, structured := u.jsonWriter(0), u.args[0].Kind == changelog.Array || u.args[0].Kind == changelog.Row
	return jsonCollector(u, "[", "]", func(dst, row []byte, _ bool) ([]byte, *sqlerr.Error) {
		null := changelog.StartsWithNull(row)
		if null && r.strict {
			return dst, nil
		}
		if dst = append(dst, ", "...); structured && !null {
			dst = append(dst, "\n "...)
		}
		dst, _ = element.appendFirst(dst, row)
		return dst, nil
	})
}

func (r jsonRules) object(u use) (Function, error) {
	key, value := jsonWriter{changelog.NewVector(u.args[0]), pgtext.JSONKeyFormatter(u.args[0], u.env.Zone)}, u.jsonWriter(1)
	scalar := pgtext.CanBeJSONKey(u.args[0].Kind)
	errNullKey := pgtext.ErrJSONNullKey
	if u.Type.Kind == changelog.JSONB {
		errNullKey = sqlerr.New(sqlerr.InvalidParameterValue, "field name must not be null")
	}
	var seen map[string]bool
	return jsonCollector(u, "{ ", " }", func(dst, row []byte, first bool) ([]byte, *sqlerr.Error) {
		if first && r.unique {
			seen = map[string]bool{}
		}
		switch {
		case changelog.StartsWithNull(row):
			return dst, errNullKey
		case !scalar:
			return dst, pgtext.ErrJSONKeyType
		}
		start := len(dst)
		if dst, row = key.appendFirst(append(dst, ", "...), row); r.unique {
			if seen[string(dst[start:])] {
				return dst, pgtext.ErrJSONRepeatedKey
			}
			seen[string(dst[start:])] = true
		}
		if r.strict && changelog.StartsWithNull(row) {
			return dst[:start], nil
		}
		dst, _ = value.appendFirst(append(dst, " : "...), row)
		return dst, nil
	})
}
