package json

import (
	"bytes"
	standard "encoding/json"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

func newTestDecoder(t testing.TB, f format.Format, columns string) func(data []byte) (*changelog.Batch, []format.Fault) {
	schema := format.Schema{Columns: connectortest.Columns(columns)}
	c, err := f.Codec(schema)
	connectortest.Check(t, err)
	d := c.NewDecoder()
	return func(data []byte) (*changelog.Batch, []format.Fault) {
		b := changelog.NewBatch(changelog.TypesOf(schema.Columns))
		out := format.Rows{Cols: b.Cols}
		d.Decode(format.Block{Data: bytes.Clone(data), Layout: format.Lines{}}, &out)
		b.Weights = out.Weights
		for _, v := range b.Cols {
			if v.Len() != b.Len() {
				t.Errorf("a column has %d values for %d rows", v.Len(), b.Len())
			}
		}
		return b, out.Faults
	}
}

// FuzzAgainstStandardLibrary decodes lines with one decoder, so that each meets the keys that the last one taught it.
func FuzzAgainstStandardLibrary(f *testing.F) {
	f.Add([]byte(`{"1":12345678,"2":"x","other":[1.5e3,{"k":null}]}` + "\n" + `{"1":123456789, "2" : "\u00e9\n\ud83d\ude00é"}`))
	f.Add([]byte(`{"2":"a","2":"b","1":-0,"a rather long key, with: commas":true}` + "\r\n" + `{"a rather long key, with: comma":"\\"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		decode := newTestDecoder(t, Plain, "1 bigint, 2 text")
		for line := range bytes.Lines(data) {
			b, faults := decode(line)
			if trimmed := bytes.TrimLeft(line, " \t\r\n"); len(trimmed) == 0 || trimmed[0] == '[' || len(line) > maxDepth {
				continue
			}
			var object map[string]standard.RawMessage
			valid := standard.Unmarshal(line, &object) == nil && object != nil && utf8.Valid(line)
			if len(faults) > 0 {
				if valid && faults[0].Column == "" || valid && strings.Contains(faults[0].Err.Message, "malformed") {
					t.Fatalf("%q was refused: %v", line, faults[0].Err)
				}
				continue
			}
			if !valid || b.Len() != 1 {
				t.Fatalf("%q was taken", line)
			}
			if n, ok := new(big.Rat).SetString(string(object["1"])); ok && (b.Cols[0].IsNull(0) || n.Cmp(big.NewRat(b.Cols[0].Words[0], 1)) != 0) {
				t.Fatalf("%q gave %q", line, connectortest.Lines(b))
			}
			var text *string
			if raw := object["2"]; raw != nil && standard.Unmarshal(raw, &text) != nil {
				text = new(string(raw))
			}
			if b.Cols[1].IsNull(0) != (text == nil) || text != nil && *text != b.Cols[1].Text(0) {
				t.Fatalf("%q gave %q", line, connectortest.Lines(b))
			}
		}
	})
}

// FuzzAllTypes checks that records are read alike one by one and in a block, and that only valid JSON is taken.
func FuzzAllTypes(f *testing.F) {
	const row = `{"i":1,"ts":"2024-01-02T03:04:05.678Z","r":{"a":[1,null],"m":{"k":"v\n"}},"j":{"x":[]},"d":1.5,"day":"1 Jan 2020"}`
	for _, seed := range []string{row, `{"op":"u","before":` + row + `,"after":{}}`, `{"type":"UPDATE","data":[` + row + `],"old":[{"i":2}]}`,
		`{"type":"update","data":` + row + `,"old":{"r":null}}`, `{"payload":{"op":"d","before":{}}}`} {
		f.Add([]byte(seed + "\n" + seed))
	}
	const columns = "i smallint, ts timestamptz(3), r row<a array<int>, m map<text, text>>, j jsonb, d numeric(6,2), day date"
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, dialect := range []format.Format{Plain, Debezium, Canal, Maxwell} {
			var single []string
			for line := range bytes.Lines(data) {
				b, _ := newTestDecoder(t, dialect, columns)(line)
				if single = append(single, connectortest.Lines(b)...); b.Len() > 0 && !standard.Valid(line) {
					t.Fatalf("%q was taken", line)
				}
			}
			b, _ := newTestDecoder(t, dialect, columns)(data)
			connectortest.Equal(t, connectortest.Lines(b), single...)
		}
	})
}

func TestDepthLimit(t *testing.T) {
	_, faults := newTestDecoder(t, Plain, "a int")([]byte(`{"b":` + strings.Repeat("[", 1<<20)))
	if len(faults) != 1 || faults[0].Err.Code != sqlerr.ProgramLimitExceeded {
		t.Errorf("got %v", faults)
	}
}

func TestMoreKeysThanAreRemembered(t *testing.T) {
	var data []byte
	for i := range 3 * maxKeys {
		data = fmt.Appendf(data, `{"key%d":0,%*s"a":%d}`+"\n", i, i%(2*maxKeyBytes), "", i)
	}
	b, faults := newTestDecoder(t, Plain, "a int")(data)
	for i, word := range b.Cols[0].Words {
		if word != int64(i) {
			t.Fatalf("row %d is %d", i, word)
		}
	}
	if b.Len() != 3*maxKeys {
		t.Errorf("got %d rows and %v", b.Len(), faults)
	}
}
