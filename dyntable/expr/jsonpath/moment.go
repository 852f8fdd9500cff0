package jsonpath

import (
	"cmp"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/jsonb"
	"streamsql/internal/sqlerr"
)

// A date or timestamp is carried as its ISO 8601 string. What makes it more than
// a string is the node that it came from.

// momentMethods has the kind that each method makes, or Unknown for the kind that the text spells.
var momentMethods = map[string]changelog.Kind{
	"datetime": changelog.Unknown, "date": changelog.Date, "timestamp": changelog.Timestamp, "timestamp_tz": changelog.TimestampTZ,
}

func (n *node) isMoment() bool {
	for n.op == opFilter {
		n = n.left
	}
	_, named := momentMethods[n.name]
	return n.op == opMethod && named
}

type moment struct {
	kind          changelog.Kind
	local, offset int64
}

func momentOf(v jsonb.Value) (m moment, ok bool) {
	if v.Kind() != jsonb.String {
		return m, false
	}
	text := v.Text()
	var zoned bool
	switch m.local, m.offset, zoned, ok = datetime.ParseISO(text); {
	case zoned:
		m.kind = changelog.TimestampTZ
	case len(text) == len("2006-01-02"):
		m.kind = changelog.Date
	default:
		m.kind = changelog.Timestamp
	}
	return m, ok
}

var errNeedsZone = sqlerr.Unsupported("mixing values with and without a time zone in a jsonpath").WithHint("Take the values out and convert them in SQL.")

func appendMoment(out []jsonb.Value, method string, item jsonb.Value) ([]jsonb.Value, *sqlerr.Error) {
	m, ok := momentOf(item)
	if !ok {
		return out, sqlerr.New("22031", "%s format is not recognized: %.40s", method, string(item)).WithHint("Write a date or a timestamp as ISO 8601 does.")
	}
	kind := cmp.Or(momentMethods[method], m.kind)
	if (kind == changelog.TimestampTZ) != (m.kind == changelog.TimestampTZ) {
		return out, errNeedsZone
	}
	var text []byte
	if kind == changelog.Date {
		text = datetime.AppendDate(text, datetime.TimestampToDate(m.local))
	} else if text = datetime.AppendISOTimestamp(text, m.local); kind == changelog.TimestampTZ {
		text = datetime.AppendISOOffset(text, int(m.offset/datetime.Second))
	}
	return append(out, jsonb.AppendString(nil, text)), nil
}

func compareMoments(operator string, left, right jsonb.Value) (truth, *sqlerr.Error) {
	a, okA := momentOf(left)
	b, okB := momentOf(right)
	switch {
	case !okA || !okB:
		return isUnknown, nil
	case (a.kind == changelog.TimestampTZ) != (b.kind == changelog.TimestampTZ):
		return isUnknown, errNeedsZone
	}
	return satisfies(operator, cmp.Compare(a.local-a.offset, b.local-b.offset)), nil
}
