package pgcopy

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
)

var columns = connectortest.Columns("a text, b text")

func with(o Options, change func(*Options)) Options {
	change(&o)
	return o
}

func readAll(in io.Reader, o Options) (*changelog.Batch, error) {
	return drain(NewReader(in, columns, o).Read)
}

func drain(read func(*changelog.Batch) error) (*changelog.Batch, error) {
	b := changelog.NewBatch(changelog.TypesOf(columns))
	for {
		if err := read(b); errors.Is(err, io.EOF) {
			return b, nil
		} else if err != nil {
			return b, err
		}
	}
}

func TestRead(t *testing.T) {
	for _, c := range []struct {
		options    Options
		data, want string
	}{
		{Text(), "a\\tb\\101\\x41\\q\t\\N\r\n\\\\N\t\n\\.\nignored", `+ "a\tbAAq" NULL|+ "\\N" ""`},
		{Text(), "a\\\nb\tc", `+ "a\nb" "c"`},
		{Text(), "a\n", `missing data for column "b"`},
		{Text(), "a\tb\tc\n", "extra data after last expected column"},
		{Text(), "a\\0\tb\n", `invalid byte sequence for encoding "UTF8": 0x00`},
		{Text(), "\ufffd\xff\tb\n", `invalid byte sequence for encoding "UTF8": 0xff`},
		{CSV(), "a,b\n\\.\n", `+ "a" "b"`},
		{CSV(), "a,b\n\\.\nc,d\n", `missing data for column "b"`},
		{Text(), "a\tb\na\rb\tc\n", "literal carriage return found in data"},
		{Text(), "a\tb\rc\td\n", "literal newline found in data"},
		{with(CSV(), func(o *Options) { o.Header = HasHeader }), "a,b\r1,\"x\ry\"\r2,z\r", `+ "1" "x\ry"|+ "2" "z"`},
		{CSV(), "\"a,\"\"b\"\"\n\"c, \n\"\",\n", `+ "a,\"b\"\nc" " "|+ "" NULL`},
		{CSV(), "a,\"b\n", "unterminated CSV quoted field"},
		{with(CSV(), func(o *Options) { o.Escape, o.Header = '\\', HasHeader }), "x\n\"a\\\"\\\\\",\\\n", `+ "a\"\\" "\\"`},
		{with(CSV(), func(o *Options) { o.ForceNotNull, o.ForceNull = []int{0}, []int{1} }), ",\"\"\n", `+ "" NULL`},
		{with(CSV(), func(o *Options) { o.Header = MatchHeader }), "a,c\n", `column name mismatch in header line field 2: got "c", expected "b"`},
	} {
		for _, in := range []io.Reader{strings.NewReader(c.data), iotest.OneByteReader(strings.NewReader(c.data))} {
			b, err := readAll(in, c.options)
			got := strings.Join(connectortest.Lines(b), "|")
			if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("%q: got %s, want %s", c.data, got, c.want)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	if err := errors.Join(Text().Check(), CSV().Check()); err != nil {
		t.Error(err)
	}
	for _, o := range []Options{{Delimiter: '\n'}, {Delimiter: 'a'}, {Delimiter: ',', Null: "a,"}, {Delimiter: ',', Quote: '"'}, {CSV: true, Delimiter: ',', Quote: ','}} {
		if o.Check() == nil {
			t.Errorf("%+v was taken", o)
		}
	}
}

// FuzzRoundTrip checks that whatever is read is written such that it reads back the same.
func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("a\\n\\\\\t\\N\n\\x7f\\b\t\n"))
	f.Add([]byte("h,i\n\"a\"\"\r\n\\\\\",\n\"\",\\.\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, o := range []Options{Text(), CSV(), with(CSV(), func(o *Options) { o.Escape, o.Null, o.Header = '\\', "N", HasHeader })} {
			b, _ := readAll(bytes.NewReader(data), o)
			e := NewEncoder(columns, o)
			written := e.AppendHeader(nil)
			for i := range b.Len() {
				written = e.AppendRow(written, b.Cols, i)
			}
			again, err := readAll(iotest.HalfReader(bytes.NewReader(written)), o)
			connectortest.Check(t, err)
			connectortest.Equal(t, connectortest.Lines(again), connectortest.Lines(b)...)
		}
	})
}
