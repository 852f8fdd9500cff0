package pgtext

import (
	"bytes"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/decimal"
	"streamsql/changelog/jsonb"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

// ParseFunc adds to v the value that text spells, fitted to the type's modifier,
// or else returns an error and adds nothing. It does not keep text.
type ParseFunc = func(v *changelog.Vector, text []byte) *sqlerr.Error

// Parser returns the input function of a type. An instant that names no zone is in zone.
func Parser(t changelog.Type, zone *time.Location) ParseFunc {
	reader := datetime.Reader{Zone: zone}
	switch t.Kind {
	case changelog.Bool:
		return parseBool
	case changelog.Int2, changelog.Int4, changelog.Int8:
		return wordParser(t, func(text []byte) (int64, *sqlerr.Error) { return ParseInt(text, t.Kind) })
	case changelog.Float4, changelog.Float8:
		return floatParser(t.Kind)
	case changelog.Numeric:
		return numericParser(t)
	case changelog.Bytea:
		return parseBytea
	case changelog.Date:
		return wordParser(t, reader.Date)
	case changelog.Time:
		return wordParser(t, reader.Time)
	case changelog.Timestamp:
		return wordParser(t, reader.Timestamp)
	case changelog.TimestampTZ:
		return wordParser(t, reader.TimestampTZ)
	case changelog.Interval:
		return intervalParser(t)
	case changelog.UUID:
		return parseUUID
	case changelog.JSON:
		return parseJSON
	case changelog.JSONB:
		return parseJSONB
	case changelog.Array, changelog.Row, changelog.Map:
		if t.Alias.IsVector() {
			return vectorParser(t.Elem().Kind)
		}
		return newNestedParser(t, zone).parse
	}
	if t.Kind.IsRange() {
		return rangeParser(t.Kind, zone)
	}
	return textParser(t)
}

const spaces = " \t\n\r\v\f"

func trim(text []byte) []byte { return bytes.Trim(text, spaces) }

// CheckText refuses what SQL text cannot hold: invalid UTF-8, and NUL.
func CheckText(text []byte) *sqlerr.Error {
	_, err := sqlerr.CheckText(unsafecast.String(text))
	return err
}

// excerpt shortens text for a message.
func excerpt(text []byte) string {
	const limit = 256
	if len(text) > limit {
		return string(bytes.ToValidUTF8(text[:limit], nil)) + "..."
	}
	return string(bytes.ToValidUTF8(text, []byte("\uFFFD")))
}

func syntaxError(kind changelog.Kind, text []byte) *sqlerr.Error {
	return blameEncoding(sqlerr.New(sqlerr.InvalidTextRepresentation,
		`invalid input syntax for type %s: "%s"`, kind, excerpt(text)), text)
}

// blameEncoding returns err, which may quote text, unless text is not even valid.
func blameEncoding(err *sqlerr.Error, text []byte) *sqlerr.Error {
	if invalid := CheckText(text); invalid != nil {
		return invalid
	}
	return err
}

func wordParser(t changelog.Type, read func([]byte) (int64, *sqlerr.Error)) ParseFunc {
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		word, err := read(text)
		if err != nil {
			return blameEncoding(err, text)
		}
		if t.Modified {
			word = FitTime(word, t)
		}
		v.AppendInt(word)
		return nil
	}
}

func floatParser(kind changelog.Kind) ParseFunc {
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		x, err := ParseFloat(text, kind)
		if err == nil {
			v.AppendFloat(x)
		}
		return err
	}
}

func numericParser(t changelog.Type) ParseFunc {
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		d, err := decimal.Parse(text)
		if err == nil {
			d, err = FitDecimal(d, t)
		}
		if err != nil {
			return blameEncoding(err, text)
		}
		v.AppendDecimal(d)
		return nil
	}
}

func intervalParser(t changelog.Type) ParseFunc {
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		first, last := t.IntervalFields()
		x, err := datetime.ParseInterval(string(text), first, last)
		if err != nil {
			return blameEncoding(err, text)
		}
		v.AppendInterval(FitInterval(x, t))
		return nil
	}
}

func textParser(t changelog.Type) ParseFunc {
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		if err := CheckText(text); err != nil {
			return err
		}
		text, err := FitText(text, t, false)
		if err == nil {
			v.AppendBytes(text)
		}
		return err
	}
}

func parseJSON(v *changelog.Vector, text []byte) *sqlerr.Error {
	if err := blameEncoding(jsonb.Validate(text), text); err != nil {
		return err
	}
	v.AppendBytes(text)
	return nil
}

func parseJSONB(v *changelog.Vector, text []byte) *sqlerr.Error {
	data, err := jsonb.AppendCanonical(v.Data, text)
	return v.AppendGrown(data, blameEncoding(err, text))
}
