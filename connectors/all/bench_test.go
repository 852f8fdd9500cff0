package all

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
)

const bidColumns = "auction bigint, bidder bigint, price bigint, channel text, url text, ts timestamp(3), extra text"

// bidMembers returns the keys and values of a row of about 250 bytes, whose lengths vary.
func bidMembers(random *rand.Rand, n int) []string {
	letters := func(n int) string { return strings.Repeat("abcdefghij", 10)[:n] }
	return []string{
		fmt.Sprintf(`"auction":%d`, 100000+n/15), fmt.Sprintf(`"bidder":%d`, 50000+random.IntN(1000)),
		fmt.Sprintf(`"price":%d`, 100+random.IntN(1<<(7+random.IntN(20)))), fmt.Sprintf(`"channel":"%s"`, letters(5+random.IntN(8))),
		fmt.Sprintf(`"url":"https://www.example.com/%s"`, letters(34+random.IntN(2)*(21+random.IntN(2)))),
		fmt.Sprintf(`"ts":"2026-03-01 07:59:%02d.%03d"`, n/10000%60, n/10%1000), fmt.Sprintf(`"extra":"%s"`, letters(54+random.IntN(28))),
	}
}

var bidSpellings = []struct {
	name, format string
	spell        func(random *rand.Rand, members []string) string
}{
	{"json", "json", func(_ *rand.Rand, m []string) string { return "{" + strings.Join(m, ",") + "}" }},
	{"json-spaces", "json", func(_ *rand.Rand, m []string) string {
		return "{ " + strings.ReplaceAll(strings.Join(m, ", "), `":`, `": `) + " }"
	}},
	{"json-shuffled", "json", func(random *rand.Rand, m []string) string {
		random.Shuffle(len(m), func(i, j int) { m[i], m[j] = m[j], m[i] })
		return "{" + strings.Join(m, ",") + "}"
	}},
	{"json-escapes", "json", func(_ *rand.Rand, m []string) string {
		return "{" + strings.NewReplacer("/", `\/`, `"extra":"`, `"extra":"é\n`).Replace(strings.Join(m, ",")) + "}"
	}},
	{"json-unknown", "json", func(_ *rand.Rand, m []string) string {
		return `{"meta":{"tags":["a","b"],"geo":{"lat":1.5,"lon":-2.25}},` + strings.Join(m, ",") + "}"
	}},
	{"debezium-json", "debezium-json", func(_ *rand.Rand, m []string) string {
		return `{"before":null,"after":{` + strings.Join(m, ",") + `},"op":"c","ts_ms":1772351985000}`
	}},
	{"canal-json", "canal-json", func(_ *rand.Rand, m []string) string {
		return `{"data":[{` + strings.Join(m, ",") + `}],"database":"shop","table":"bids","isDdl":false,"type":"INSERT"}`
	}},
	{"maxwell-json", "maxwell-json", func(_ *rand.Rand, m []string) string {
		return `{"database":"shop","table":"bids","type":"insert","ts":1772351985,"data":{` + strings.Join(m, ",") + "}}"
	}},
	{"raw", "raw", func(_ *rand.Rand, m []string) string { return strings.Join(m, ",") }},
	{"csv", "csv", func(_ *rand.Rand, m []string) string { return strings.ReplaceAll(bidCells(m), `"`, "") }},
	{"csv-quotes", "csv", func(_ *rand.Rand, m []string) string { return bidCells(m) }},
}

func bidCells(members []string) string {
	for i, m := range members {
		_, members[i], _ = strings.Cut(m, ":")
	}
	return strings.Join(members, ",")
}

// BenchmarkFormats measures framing and decoding, and encoding. It cycles through
// more rows than a branch predictor can learn.
func BenchmarkFormats(b *testing.B) {
	const blocks = 16
	for _, s := range bidSpellings {
		columns, random := connectortest.Columns(bidColumns), rand.New(rand.NewPCG(1, 2))
		if s.format == "raw" {
			columns = connectortest.Columns("line text")
		}
		codec, err := Formats()[s.format].Codec(format.Schema{Columns: columns})
		connectortest.Check(b, err)
		var data [blocks][]byte
		for n := range blocks * changelog.BatchRows {
			block := &data[n/changelog.BatchRows]
			*block = append(append(*block, s.spell(random, bidMembers(random, n))...), '\n')
		}
		layout, _, _ := codec.Begin(data[0], true)
		decoder, batch, buffer := codec.NewDecoder(), changelog.NewBatch(changelog.TypesOf(columns)), make([]byte, 0, 4<<20)
		out := format.Rows{Cols: batch.Cols}
		decode := func(n int) {
			batch.Reset()
			out.Truncate(0)
			buffer = append(buffer[:0], data[n%blocks]...)
			if decoder.Decode(format.Block{Data: buffer[:layout.Whole(buffer)], Layout: layout}, &out); out.Len() != changelog.BatchRows {
				b.Fatal(out.Faults[0].Err)
			}
		}
		measure(b, "decode/"+s.name, decode)
		if s.name == s.format {
			decode(0)
			encoder, text := codec.NewEncoder(), []byte(nil)
			measure(b, "encode/"+s.name, func(int) {
				text, err = encoder.Encode(text[:0], format.Run{Cols: batch.Cols, To: out.Len()})
			})
			connectortest.Check(b, err)
		}
	}
}

func measure(b *testing.B, name string, batch func(n int)) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for n := 0; b.Loop(); n++ {
			batch(n)
		}
		connectortest.ReportRows(b, b.N*changelog.BatchRows)
	})
}
