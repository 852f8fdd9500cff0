package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/kafka/kafkatest"
)

var check, equal, fails = connectortest.Check, connectortest.Equal, connectortest.Fails

func codecOf(tb testing.TB, f format.Format, messages bool, columns string, options ...string) connectortest.Codec {
	tb.Helper()
	c, err := connectortest.NewCodec(f, messages, columns, options...)
	check(tb, err)
	return c
}

const everySchema = `{"type": "record", "name": "Every", "namespace": "shop", "fields": [
	{"name": "ok", "type": "boolean"}, {"name": "N", "type": "int"}, {"name": "big", "type": ["null", "long"]},
	{"name": "f", "type": "float"}, {"name": "d", "type": "double"}, {"name": "s", "type": "string"}, {"name": "b", "type": "bytes"},
	{"name": "color", "type": {"type": "enum", "name": "Color", "symbols": ["RED", "BLUE"]}},
	{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 50, "scale": 2}},
	{"name": "fee", "type": {"type": "fixed", "name": "Fee", "size": 4, "logicalType": "decimal", "precision": 6, "scale": 1}},
	{"name": "day", "type": {"type": "int", "logicalType": "date"}}, {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
	{"name": "tags", "type": {"type": "array", "items": "Color"}}, {"name": "m", "type": {"type": "map", "values": "long"}},
	{"name": "r", "type": {"type": "record", "name": "Inner", "fields": [{"name": "x", "type": "int"}, {"name": "next", "type": ["null", "shop.Inner"]}]}}]}`

const (
	everyColumns = `ok bool, n smallint, big bigint, f real, d double, s text, b bytea, color text, price numeric, fee numeric(6,2), day date,
		at timestamptz, tags array<text>, m map<text, int>, r row<x int>`
	everyRow  = `t|-3|9007199254740993|0.5|-1e300|é|\x00ff|BLUE|-123456789012345678901234567890123456789012345.67|-1.5|2024-02-29|1969-12-31 23:59:59.5Z|{RED,BLUE}|{a=1}|(7)`
	everyLine = `+ t -3 9007199254740993 0.5 -1e+300 "é" \x00ff "BLUE" -123456789012345678901234567890123456789012345.67 -1.50 2024-02-29 ` +
		`1969-12-31 23:59:59.5+00 {RED,BLUE} {a=1} (7)`
)

func everyValue() map[string]any {
	price, _ := new(big.Rat).SetString("-123456789012345678901234567890123456789012345.67")
	return map[string]any{
		"ok": true, "N": -3, "big": int64(9007199254740993), "f": float32(0.5), "d": -1e300, "s": "é", "b": []byte{0, 255}, "color": "BLUE",
		"price": price, "fee": big.NewRat(-3, 2), "day": time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), "at": time.UnixMilli(-500),
		"tags": []string{"RED", "BLUE"}, "m": map[string]int64{"a": 1}, "r": map[string]any{"x": 7, "next": nil},
	}
}

func marshal(tb testing.TB, schema string, value any) []byte {
	parsed, err := hamba.ParseWithCache(schema, "", &hamba.SchemaCache{})
	check(tb, err)
	data, err := hamba.Config{DisableBlockSizeHeader: true}.Freeze().Marshal(parsed, value)
	check(tb, err)
	return data
}

func TestMessagesAgreeWithAnotherLibrary(t *testing.T) {
	c, theirs := codecOf(t, Plain, true, everyColumns, "avro.schema="+everySchema), marshal(t, everySchema, everyValue())
	equal(t, c.Decode(theirs), everyLine)
	ours, err := c.Encode(t, everyRow)
	if check(t, err); !bytes.Equal(ours, theirs) {
		t.Fatalf("wrote %x\n want %x", ours, theirs)
	}
	equal(t, codecOf(t, Plain, true, "r row<x int>", "avro.schema="+everySchema).Decode(theirs), "+ (7)")
	for n := range theirs {
		connectortest.Contains(t, strings.Join(c.Decode(theirs[:n]), "\n"), "error 22P03")
	}
	connectortest.Contains(t, c.Decode(append(theirs, 0))[0], "1 bytes follow the record")
}

func TestFilesAgreeWithAnotherLibrary(t *testing.T) {
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		var file bytes.Buffer
		w, err := ocf.NewEncoder(everySchema, &file, ocf.WithCodec(codec), ocf.WithBlockLength(2))
		check(t, err)
		for range 3 {
			check(t, w.Encode(everyValue()))
		}
		check(t, w.Close())
		c := codecOf(t, Plain, false, everyColumns+", later int", "avro.codec="+string(codec))
		equal(t, c.DecodeStream(file.Bytes()), slices.Repeat([]string{everyLine + " NULL"}, 3)...)
		layout, start, _ := c.Begin(file.Bytes(), false)
		if body := file.Bytes()[start:]; layout.Whole(body) != len(body) || len(c.DecodeStream(file.Bytes()[:start+layout.Whole(body[:len(body)-1])])) != 2 {
			t.Errorf("%s: the blocks are not found", codec)
		}
		connectortest.Contains(t, c.DecodeStream(file.Bytes()[:file.Len()-1])[2], "a block is cut short")

		ours, err := codecOf(t, Plain, false, "Id int, s text", "avro.codec="+string(codec)).Encode(t, "1|a", "NULL|b")
		check(t, err)
		r, err := ocf.NewDecoder(bytes.NewReader(ours))
		check(t, err)
		var rows []string
		for r.HasNext() {
			var row map[string]any
			check(t, r.Decode(&row))
			rows = append(rows, fmt.Sprint(row))
		}
		check(t, r.Error())
		equal(t, rows, "map[Id:1 s:a]", "map[Id:<nil> s:b]")
	}
}

func TestBadValueCostsOnlyItsRecordOfAFile(t *testing.T) {
	file, err := codecOf(t, Plain, false, "n int, s text").Encode(t, "1|a", "70000|b", "3|c")
	check(t, err)
	equal(t, codecOf(t, Plain, false, "n smallint, s text").DecodeStream(file),
		`+ 1 "a"`, `+ 3 "c"`, `error 22003: record, column "n": value is out of range for type smallint`)
	connectortest.Contains(t, codecOf(t, Plain, false, "n timestamp").DecodeStream(file)[0], "does not go with Avro's int")
	connectortest.Contains(t, codecOf(t, Plain, false, "z int").DecodeStream(file)[0], "no field for any of the table's columns")
}

func TestDerivedSchema(t *testing.T) {
	c, err := Plain.Codec(format.Schema{Columns: connectortest.Columns("Id int, ts timestamp(3), r row<p numeric(6,2)>"), NotNull: []int{0}})
	check(t, err)
	equal(t, []string{c.(plainCodec).text}, `{"type":"record","name":"record","namespace":"org.apache.flink.avro.generated","fields":[`+
		`{"name":"Id","type":"int"},{"name":"ts","type":["null",{"type":"long","logicalType":"timestamp-millis"}],"default":null},`+
		`{"name":"r","type":["null",{"type":"record","name":"record_r","fields":[{"name":"p","type":["null",`+
		`{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}],"default":null}]}],"default":null}]}`)
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	one := func(typ string) string {
		return `avro.schema={"type": "record", "name": "r", "fields": [{"name": "a", "type": ` + typ + `}]}`
	}
	for _, test := range [][4]string{
		{"a timestamp", one(`"long"`), "", `column "a": type timestamp without time zone does not go with Avro's long`},
		{"a int, b int", one(`"int"`), "", `column "b": the Avro schema has no such field`},
		{"a int", one(`"Other"`), "", `does not define type "Other"`},
		{"a int", "avro.schema=" + strings.Repeat("[", 1000), "", "nested more than 200 deep"},
		{"a int", one(`"int"`), "NULL", `22004: column "a": the value is NULL`},
		{"a bigint", one(`"int"`), "3000000000", "does not fit"},
		{"a numeric", one(`"long"`), "1.5", "does not fit"},
		{"a date", one(`{"type": "int", "logicalType": "date"}`), "infinity", "does not fit"},
		{"a text", one(`{"type": "enum", "name": "e", "symbols": ["X"]}`), "Y", `"Y" is not a symbol`},
		{"ok bool", "avro.schema=" + everySchema, "t", `field "N" of the Avro schema cannot be null, and has no column`},
	} {
		c, err := connectortest.NewCodec(Plain, true, test[0], test[1])
		if err == nil {
			_, err = c.Encode(t, test[2])
		}
		fails(t, err, test[3])
	}
}

func framed(id int, record []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), record...)
}

func TestRegistry(t *testing.T) {
	registry := kafkatest.StartRegistry(t)
	open := func(columns string, options ...string) (connectortest.Codec, format.Remote) {
		c := codecOf(t, Confluent, true, columns, slices.Concat([]string{
			"avro-confluent.url=" + registry.URL, "avro-confluent.basic-auth.user-info=app:hunter2", "avro-confluent.subject=a/b",
		}, options)...)
		return c, c.Codec.(format.Remote)
	}
	old, remote := open("id int")
	check(t, remote.Reach(t.Context()))
	_, strict := open("id int", "avro-confluent.properties.auto.register.schemas=false")
	fails(t, strict.Register(t.Context()), "42704", `could not find the schema of subject "a/b"`)
	check(t, remote.Register(t.Context()))
	check(t, strict.Register(t.Context()))
	first, err := old.Encode(t, "1")
	check(t, err)

	registry.Add(kafkatest.Schema{Subject: "colors", Schema: `{"type": "enum", "name": "x.Color", "symbols": ["RED"]}`})
	second := framed(registry.Add(kafkatest.Schema{
		Schema:     `{"type": "record", "name": "r", "fields": [{"name": "color", "type": "x.Color"}, {"name": "id", "type": "long"}]}`,
		References: []kafkatest.Reference{{Subject: "colors", Version: 1}},
	}), []byte{0, 4})
	c, remote := open("id bigint, color text")
	fails(t, remote.Register(t.Context()), "42804", "incompatible")
	lines := c.Decode(first, second, framed(99, nil), []byte("{}"), first)
	equal(t, lines[:3], "+ 1 NULL", `+ 2 "RED"`, "+ 1 NULL")
	connectortest.Contains(t, lines[3], "42704", "could not get schema 99")
	connectortest.Contains(t, lines[4], "22P03", "does not begin with a zero")
	key, _ := open("k text")
	equal(t, key.Decode(framed(registry.Add(kafkatest.Schema{Schema: `"string"`}), []byte{2, 'k'})), `+ "k"`)

	wrong, remote := open("id int", "avro-confluent.basic-auth.user-info=app:other")
	fails(t, remote.Reach(t.Context()), "28P01")
	connectortest.Contains(t, wrong.Decode(first)[0], "08006")
	registry.Down.Store(true)
	connectortest.Contains(t, old.Decode(first)[0], "08006", "503")
	registry.Down.Store(false)
	equal(t, old.Decode(first), "+ 1")
}

func FuzzDecode(f *testing.F) {
	f.Add(everySchema, marshal(f, everySchema, everyValue()))
	file, err := codecOf(f, Plain, false, everyColumns, "avro.codec=null").Encode(f, everyRow)
	check(f, err)
	f.Add(`{"type": "record", "name": "r", "fields": [{"name": "r", "type": "r"}, {"name": "n", "type": "int"}]}`, file)
	files := codecOf(f, Plain, false, everyColumns)
	f.Fuzz(func(t *testing.T, schema string, data []byte) {
		files.DecodeStream(data)
		for _, columns := range []string{everyColumns, "n int"} {
			if c, err := connectortest.NewCodec(Plain, true, columns, "avro.schema="+schema); err == nil && len(c.Decode(data)) != 1 {
				t.Fatal("a message is neither a row nor a fault")
			}
		}
	})
}
