package protobuf

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"streamsql/connectors/connectortest"
)

var check, equal, fails = connectortest.Check, connectortest.Equal, connectortest.Fails

const (
	everySchema = `protobuf.schema=syntax = "proto3"; package shop;
		import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
		message Every {
			enum Color { RED = 0; BLUE = 1; }
			message Inner { int32 x = 1; repeated string y = 2; }
			bool ok = 1; int32 N = 2; sint64 z = 3; uint64 u = 4; fixed32 w = 5; sfixed32 v = 6; float f = 7; double d = 8; string s = 9; bytes b = 10;
			Color color = 11; optional int32 maybe = 12; repeated sint32 list = 13; map<string, int64> m = 14; Inner r = 15; repeated Inner rs = 16;
			google.protobuf.Timestamp at = 17; google.protobuf.Int64Value boxed = 1000; oneof pick { int32 one = 18; string other = 19; }
		}`
	everyColumns = `ok bool, n int, z bigint, u numeric, w bigint, v int, f real, d double, s text, b bytea, color text, maybe int, list array<int>,
		m map<text, bigint>, r row<x int, y array<text>>, rs array<row<x int>>, at timestamptz, boxed bigint, one int`
	everyText = `ok: true N: -3 z: -9007199254740993 u: 18446744073709551615 w: 4294967295 v: -2 f: 0.5 d: -1e300 s: "é" b: "\000\377" color: BLUE maybe: 0
		list: [-1, 300] m { key: "b" value: 0 } m { key: "a" value: 1 } r { x: 7 y: "p" } rs { x: 1 } rs {} at { seconds: -1 nanos: 500000000 } boxed {} one: 0`
	everyRow = `t|-3|-9007199254740993|18446744073709551615|4294967295|-2|0.5|-1e300|é|\x00ff|BLUE|0|{-1,300}|{a=1, b=0}|(7,{p})|{(1),(0)}|` +
		`1969-12-31 23:59:59.5Z|0|0`
	everyLine = `+ t -3 -9007199254740993 18446744073709551615 4294967295 -2 0.5 -1e+300 "é" \x00ff "BLUE" 0 {-1,300} {a=1, b=0} (7,{p}) {(1),(0)} ` +
		`1969-12-31 23:59:59.5+00 0 0`
)

func codecOf(tb testing.TB, messages bool, columns string, options ...string) connectortest.Codec {
	tb.Helper()
	c, err := connectortest.NewCodec(Format, messages, columns, options...)
	check(tb, err)
	return c
}

// marshal has Google's library make a message from its text.
func marshal(tb testing.TB, c connectortest.Codec, text string) ([]byte, proto.Message) {
	m := dynamicpb.NewMessage(c.Codec.(*codec).descriptor)
	check(tb, prototext.Unmarshal([]byte(text), m))
	data, err := proto.Marshal(m)
	check(tb, err)
	return data, m
}

func TestMessagesAgreeWithGooglesLibrary(t *testing.T) {
	c := codecOf(t, true, everyColumns, everySchema)
	theirs, want := marshal(t, c, everyText)
	equal(t, c.Decode(theirs, nil), everyLine, `+ f 0 0 0 0 0 0 0 "" \x "RED" NULL NULL NULL NULL NULL NULL NULL NULL`)
	ours, err := c.Encode(t, everyRow)
	check(t, err)
	got := want.ProtoReflect().New().Interface()
	if check(t, proto.Unmarshal(ours, got)); !proto.Equal(got, want) || len(ours) != len(theirs) {
		t.Fatalf("wrote %v\n want %v", got, want)
	}
	connectortest.Contains(t, c.Decode(theirs[:len(theirs)-1])[0], "22P03")

	files := codecOf(t, false, everyColumns, everySchema)
	file, err := files.Encode(t, everyRow, everyRow)
	check(t, err)
	equal(t, files.DecodeStream(file), everyLine, everyLine)
	if whole := (delimited{}).Whole(file[:len(file)-1]); whole != len(file)/2 {
		t.Errorf("%d bytes of %d are whole", whole, len(file))
	}
	connectortest.Contains(t, files.DecodeStream(file[:len(file)-1])[1], "the file ends within a message")
}

func TestRepeatedOccurrencesMerge(t *testing.T) {
	c := codecOf(t, true, "n int, list array<int>, r row<x int, y array<text>>, one int", everySchema)
	first, _ := marshal(t, c, `N: 1 list: 1 r { x: 1 y: "a" } one: 5`)
	second, _ := marshal(t, c, `N: 2 r { y: "b" } other: "x"`)
	unpacked := []byte{13 << 3, 4}
	equal(t, c.Decode(slices.Concat(first, second, unpacked), first), `+ 2 {1,2} (1,"{a,b}") NULL`, `+ 1 {1} (1,{a}) 5`)
}

func TestDefaults(t *testing.T) {
	const schema = `protobuf.schema=syntax = "proto2"; message M { optional sint32 a = 1 [default = -4]; repeated int32 b = 2; required int32 c = 3; }`
	equal(t, codecOf(t, true, "a int, b array<int>", schema).Decode(nil), "+ NULL NULL")
	c := codecOf(t, true, "a int, b array<int>", schema, "protobuf.read-default-values=true")
	equal(t, c.Decode(nil), "+ -4 {}")
	_, err := c.Encode(t, "1|{}")
	fails(t, err, `column "c": the message requires a value`)
}

func TestSchemaFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		return "protobuf.schema-file=" + filepath.Join(dir, name)
	}
	write("base.proto", []byte(`syntax = "proto3"; message Base { int32 x = 1; }`))
	c := codecOf(t, true, "b row<x int>", "protobuf.message-class-name=com.example.Protos$Top",
		write("top.proto", []byte(`syntax = "proto3"; package p; import "base.proto"; message Top { Base b = 1; } message Next {}`)))
	message := []byte{1<<3 | 2, 2, 1 << 3, 7}
	equal(t, c.Decode(message), "+ (7)")
	file := c.Codec.(*codec).descriptor.ParentFile()
	set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{
		protodesc.ToFileDescriptorProto(file.Imports().Get(0)), protodesc.ToFileDescriptorProto(file),
	}})
	check(t, err)
	equal(t, codecOf(t, true, "b row<x int>", write("all.desc", set), "protobuf.message-class-name=p.Top").Decode(message), "+ (7)")
	_, err = connectortest.NewCodec(Format, true, "x int", write("all.desc", set))
	fails(t, err, "The messages are Base, p.Top, p.Next.")
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	for _, test := range [][4]string{
		{"a int", "protobuf.message-class-name=com.example.M", "", "No Java class is loaded"},
		{"a int", "protobuf.schema=message {", "", "schema:1:9: syntax error"},
		{"a int", "protobuf.schema-file=absent.proto", "", "58P01"},
		{"r row<q int>", everySchema, "", `column "r.q": message shop.Every.Inner has no such field`},
		{"z timestamp", everySchema, "", "does not go with Protobuf's sint64"},
		{"list int", everySchema, "", "does not go with Protobuf's repeated sint32"},
		{"w bigint", everySchema, "-1", "does not fit"},
		{"color text", everySchema, "GREEN", `"GREEN" is not a symbol`},
		{"one int, other text", everySchema, "1|x", "another member of its oneof"},
	} {
		c, err := connectortest.NewCodec(Format, true, test[0], test[1])
		if err == nil {
			_, err = c.Encode(t, test[2])
		}
		fails(t, err, test[3])
	}
}

// FuzzDecode checks that a message which Google's library can read is read as its own spelling of it is.
func FuzzDecode(f *testing.F) {
	c := codecOf(f, true, everyColumns, everySchema)
	seed, example := marshal(f, c, everyText)
	f.Add(seed)
	f.Add([]byte{13 << 3, 0xff, 0xff, 0xff, 0xff, 0x10}) // A sint32 with bits to spare.
	f.Add([]byte{13<<3 | 2, 0})                          // A packed list of nothing.
	f.Fuzz(func(t *testing.T, data []byte) {
		got, m := c.Decode(data), example.ProtoReflect().New().Interface()
		if len(got) != 1 {
			t.Fatalf("read %q", got)
		}
		if got[0][0] != '+' || (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, m) != nil {
			return
		}
		again, err := proto.Marshal(m)
		check(t, err)
		equal(t, got, c.Decode(again)...)
	})
}
