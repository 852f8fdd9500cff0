package kafka

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// metadataKey is something that is known of a record beyond its key and value.
type metadataKey struct {
	// natural names its type, and fits says which can hold it.
	natural string
	fits    func(changelog.Type) bool
}

func isWide(t changelog.Type) bool { return t.Kind == changelog.Int4 || t.Kind == changelog.Int8 }

var metadataKeys = map[string]metadataKey{
	"topic":          {"text", changelog.Type.IsPlainText},
	"partition":      {"integer", isWide},
	"offset":         {"bigint", func(t changelog.Type) bool { return t.Kind == changelog.Int8 }},
	"leader-epoch":   {"integer", isWide},
	"timestamp":      {"timestamptz", func(t changelog.Type) bool { return t.Kind.IsTimestamp() || t.Kind == changelog.Int8 }},
	"timestamp-type": {"text", changelog.Type.IsPlainText},
	"headers": {"map<text, bytea>", func(t changelog.Type) bool {
		return t.Kind == changelog.Map && t.Fields[0].Type.IsPlainText() && (t.Elem().IsPlainText() || t.Elem().Kind == changelog.Bytea)
	}},
}

func (t *table) checkMetadata() error {
	for _, m := range t.Metadata {
		key, known := metadataKeys[m.Key]
		if !known {
			return sqlerr.New(sqlerr.UndefinedObject, "Kafka's records have no metadata %q", m.Key).
				WithHint("They have '%s'.", strings.Join(slices.Sorted(maps.Keys(metadataKeys)), "', '"))
		}
		if !key.fits(m.Type) {
			return sqlerr.New(sqlerr.DatatypeMismatch, "metadata %q is of type %s, not %s", m.Key, key.natural, m.Type)
		}
	}
	return nil
}

// fill gives v the metadata of a key, for each row of the chunk.
func (c *chunk) fill(v *changelog.Vector, key string) {
	records, origins := c.work.records, c.work.origins
	words := v.Resize(len(origins))
	switch key {
	case "topic":
		v.Data = append(v.Data, c.partition.topic...)
		for i := range words {
			words[i] = changelog.SpanWord(0, len(v.Data))
		}
	case "partition":
		for i := range words {
			words[i] = int64(c.partition.number)
		}
	case "offset":
		for i, r := range origins {
			words[i] = c.offsetOf(&records[r])
		}
	case "leader-epoch":
		for i, r := range origins {
			if words[i] = int64(c.batches[records[r].batch].int32At(atLeaderEpoch)); words[i] < 0 {
				v.Nulls.Set(i)
			}
		}
	case "timestamp-type":
		const created, appended = "CreateTime", "LogAppendTime"
		v.Data = append(v.Data, created+appended...)
		for i, r := range origins {
			if words[i] = changelog.SpanWord(0, len(created)); c.batches[records[r].batch].attributes()&logAppendTime != 0 {
				words[i] = changelog.SpanWord(len(created), len(appended))
			}
		}
	case "timestamp":
		c.fillTimestamps(v)
	default:
		c.fillHeaders(v)
	}
}

func (c *chunk) fillTimestamps(v *changelog.Vector) {
	for i, r := range c.work.origins {
		e := &c.work.records[r]
		b := c.batches[e.batch]
		millis := b.int64At(atFirstTimestamp) + e.timestamp
		if b.attributes()&logAppendTime != 0 {
			millis = b.int64At(atMaxTimestamp)
		}
		switch {
		case millis < 0 || millis > datetime.MaxTimestamp/datetime.Millisecond:
			v.Words[i] = 0
			v.Nulls.Set(i)
		case v.Type.Kind == changelog.Int8:
			v.Words[i] = millis
		case v.Type.Kind == changelog.Timestamp:
			v.Words[i] = pgtext.FitTime(datetime.ToLocal(millis*datetime.Millisecond, c.schema.Zone), v.Type)
		default:
			v.Words[i] = pgtext.FitTime(millis*datetime.Millisecond, v.Type)
		}
	}
}

// asText replaces what text cannot hold.
func asText(b []byte) []byte {
	if format.IsText(b) {
		return b
	}
	const replacement = "\uFFFD"
	return bytes.ReplaceAll(bytes.ToValidUTF8(b, []byte(replacement)), []byte{0}, []byte(replacement))
}

func (c *chunk) fillHeaders(v *changelog.Vector) {
	v.Reset()
	parts := changelog.NewParts(v.Type)
	names, values := parts[0], parts[1]
	var order []int32
	for _, r := range c.work.origins {
		names.Reset()
		values.Reset()
		e := &c.work.records[r]
		headers := cursor{data: e.headers.in(c.work.bodies[e.batch])}
		for n := headers.varint(); n > 0; n-- {
			name, value := headers.bytes(), headers.bytes()
			if headers.failed {
				break
			}
			switch names.AppendBytes(asText(name)); {
			case value == nil:
				values.AppendNull()
			case values.Type.Kind == changelog.Bytea:
				values.AppendBytes(value)
			default:
				values.AppendBytes(asText(value))
			}
		}
		order = format.AppendNested(v, parts, order)
	}
}
