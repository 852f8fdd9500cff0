package all

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
)

var (
	awkwardText = rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"", "a", "b", "c", "1", " ", "\t", "\n", "\r", ",", ";", `"`, "'", `\`, "N", `\N`, "#", "é", "\ufeff", "\x01", "n/a", "sep=;"}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, "pieces"), "")
	})
	samples = map[string][]string{
		"bigint":       {"0", "-1", "99999999", "100000000", "9999999999999999", "9223372036854775807", "-9223372036854775808"},
		"double":       {"0", "-0", "1e-300", "0.1", "NaN", "-Infinity"},
		"real":         {"0.1", "3.4e38"},
		"numeric":      {"1.50", "-123456789012345678901234567890.000001", "NaN"},
		"bool":         {"t", "f"},
		"char(3)":      {"", "a", " a"},
		"bytea":        {`\x`, `\x000aff`},
		"date":         {"2024-02-29", "0001-01-01", "0044-03-15 BC", "infinity"},
		"time":         {"00:00", "24:00", "10:00:00.000001"},
		"timestamp":    {"1970-01-01", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999", "10000-01-01", "0001-01-01 BC", "-infinity"},
		"timestamptz":  {"2024-03-15 10:00:00.25+02", "0001-01-01 BC"},
		"interval":     {"1 year -2 days 03:04:05.6", "0"},
		"uuid":         {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		"jsonb":        {`{"a": [1, "b\n"]}`, `""`, "1"},
		"array<int>":   {"{}", "{NULL}", "{1,NULL}", "{NULL,NULL}"},
		"row<x int>":   {"()", "(1)"},
		"text":         nil,
		"array<text>":  nil,
		"varchar(100)": nil,
	}
)

func drawValue(t *rapid.T, typ string) string {
	switch {
	case rapid.IntRange(0, 3).Draw(t, "null") == 0:
		return connectortest.Null
	case typ == "array<text>":
		elements := rapid.SliceOfN(awkwardText, 0, 2).Draw(t, "elements")
		for i, e := range elements {
			elements[i] = `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(e) + `"`
		}
		return "{" + strings.Join(elements, ",") + "}"
	case samples[typ] == nil:
		return awkwardText.Draw(t, "text")
	}
	return rapid.SampledFrom(samples[typ]).Draw(t, "value")
}

// TestRoundTrip checks that whatever a format writes reads back identically, as a stream and as messages.
func TestRoundTrip(t *testing.T) {
	types := append(slices.Sorted(maps.Keys(samples)), slices.Repeat([]string{"text"}, 10)...)
	for _, options := range []string{
		"json", "json encode.ignore-null-fields=true timestamp-format.standard=ISO-8601", "debezium-json", "canal-json", "maxwell-json",
		"avro", "avro codec=null timestamp_mapping.legacy=false",
		"csv", "csv null-literal=", "csv null-literal=n/a quote-character=' allow-comments=true", `csv escape-character=\ field-delimiter=;`,
		"csv field-delimiter=- decimal-separator=, header=true", `csv field-delimiter=\t trim-spaces=false ignore-first-line=true`,
		`csv disable-quote-character=true escape-character=\ null-literal=\N header=false`,
	} {
		words := strings.Fields(options)
		schema := format.Schema{Options: map[string]string{}}
		for _, o := range words[1:] {
			key, value, _ := strings.Cut(o, "=")
			schema.Options[words[0]+"."+key] = value
		}
		t.Run(options, rapid.MakeCheck(func(rt *rapid.T) {
			drawn := rapid.SliceOfN(rapid.SampledFrom(types), 1, 3).Draw(rt, "types")
			rows := make([][]string, rapid.IntRange(1, 4).Draw(rt, "rows"))
			schema.Columns, schema.Messages = nil, rapid.Bool().Draw(rt, "messages")
			for c, typ := range drawn {
				schema.Columns = append(schema.Columns, connectortest.Columns(string(rune('a'+c))+" "+typ)...)
				for i := range rows {
					rows[i] = append(rows[i], drawValue(rt, typ))
				}
			}
			codec, err := Formats()[words[0]].Codec(schema)
			connectortest.Check(t, err)
			b := connectortest.Batch(t, schema.Columns, rows...)
			block, err := encode(codec, b, schema.Messages)
			if err != nil && (strings.Contains(err.Error(), "would not read back without quotes") ||
				words[0] == "avro" && strings.Contains(fmt.Sprint(rows), "infinity")) {
				return
			}
			read := changelog.NewBatch(b.Types())
			out := format.Rows{Cols: read.Cols}
			codec.NewDecoder().Decode(block, &out)
			read.Weights = out.Weights
			if got, want := connectortest.Lines(read), connectortest.Lines(b); err != nil || !slices.Equal(got, want) {
				rt.Fatalf("wrote %q (%v)\n got %q\nwant %q\n%v", block.Data, err, got, want, out.Faults)
			}
		}))
	}
}

func encode(codec format.Codec, b *changelog.Batch, messages bool) (block format.Block, err error) {
	e := codec.NewEncoder()
	if messages {
		for i := 0; i < b.Len() && err == nil; i++ {
			block.Data, err = e.Encode(block.Data, format.Run{Cols: b.Cols, From: i, To: i + 1})
			block.Ends, block.Data = append(block.Ends, len(block.Data)), append(block.Data, '\n')
		}
		return block, err
	}
	run := format.Run{Cols: b.Cols, To: b.Len()}
	stream, err := e.Encode(e.Begin(nil, run), run)
	layout, start, fault := codec.Begin(stream, true)
	if fault != nil {
		return block, fault
	}
	return format.Block{Data: stream[start:], Layout: layout}, err
}
