package pgtext_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/changelog/jsonb"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

func modified(kind changelog.Kind, precision, scale int32) changelog.Type {
	return changelog.Type{Kind: kind, Modified: true, Precision: precision, Scale: scale}
}

var (
	integer, text = changelog.Int4.Type(), changelog.Text.Type()
	pair          = changelog.RowOf(changelog.Column{Name: "n", Type: integer}, changelog.Column{Name: "s", Type: text})

	types = func() []changelog.Type {
		all := []changelog.Type{
			modified(changelog.Numeric, 5, 2), modified(changelog.Numeric, 2, -3), modified(changelog.Numeric, 2, 4),
			modified(changelog.Varchar, 3, 0), modified(changelog.Char, 3, 0), modified(changelog.Time, 1, 0),
			modified(changelog.Timestamp, 0, 0), modified(changelog.Interval, 1, 0),
			changelog.ArrayOf(integer), changelog.ArrayOf(text), changelog.ArrayOf(changelog.TimestampTZ.Type()),
			pair, changelog.ArrayOf(pair), changelog.ArrayOf(changelog.ArrayOf(text)), changelog.MapOf(text, integer),
		}
		for kind := changelog.Bool; kind < changelog.Array; kind++ {
			all = append(all, kind.Type())
		}
		for _, kind := range changelog.RangeKinds {
			all = append(all, kind.Type())
		}
		return all
	}()
)

type example struct {
	// typ is an index into types.
	typ         int
	input, want string
}

func examples(t testing.TB) (all []example) {
	recorded, err := os.ReadFile("testdata/text.tsv")
	if err != nil {
		t.Fatal(err)
	}
	const nested = "record\t(1,\"a \"\"b\"\"\")\t(1,\"a \"\"b\"\"\")\n" +
		"record\t(,\"\")\t(,\"\")\n" +
		"record\t(1)\terror 22P02\n" +
		"record\t(1,a,b)\terror 22P02\n" +
		"record[]\t{\"(1,a)\",NULL}\t{\"(1,a)\",NULL}\n" +
		"text[][]\t{{a,\"}\"},{}}\t{{a,\"}\"},{}}\n" +
		"integer[]\t[0:1]={1,2}\terror 0A000\n" +
		"map<text, integer>\t{b=1,\"a=\"=NULL, b=2}\t{\"a=\"=NULL, b=2}\n" +
		"date\ttoday\terror 0A000\n" +
		"text\ta\x00\terror 22021\n" +
		"jsonb\t\"\xff\"\terror 22021\n"
	index := map[string]int{}
	for i, typ := range types {
		index[typ.String()] = i
	}
	for line := range strings.Lines(string(recorded) + nested) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); line[0] != '#' {
			i, ok := index[fields[0]]
			if !ok {
				t.Fatalf("unknown type in %q", line)
			}
			all = append(all, example{i, fields[1], fields[2]})
		}
	}
	return all
}

func TestTextForms(t *testing.T) {
	zone, err := datetime.Zone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range examples(t) {
		typ := types[e.typ]
		v := changelog.NewVector(typ)
		var got string
		if err := pgtext.Parser(typ, zone)(v, []byte(e.input)); err != nil {
			got = "error " + string(err.Code)
		} else {
			got = string(pgtext.Formatter(typ, zone)(nil, v, 0))
		}
		if got != e.want {
			t.Errorf("%q as %s is %q, want %q", e.input, typ, got, e.want)
		}
	}
}

// FuzzParser checks that whatever is read is written in a form that reads back the same, and is valid as JSON.
func FuzzParser(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(uint8(e.typ), []byte(e.input))
	}
	f.Fuzz(func(t *testing.T, choice uint8, input []byte) {
		typ := types[int(choice)%len(types)]
		v, parse := changelog.NewVector(typ), pgtext.Parser(typ, time.UTC)
		if err := parse(v, input); err != nil {
			if v.Len() > 0 || len(v.Data) > 0 {
				t.Fatalf("%q as %s failed, but left a value", input, typ)
			}
			return
		}
		output := pgtext.Formatter(typ, time.UTC)(nil, v, 0)
		if err := parse(v, output); err != nil || !bytes.Equal(changelog.AppendValue(nil, v, 0), changelog.AppendValue(nil, v, 1)) {
			t.Fatalf("%q as %s is %q, which does not read back: %v", input, typ, output, err)
		}
		if text := pgtext.JSONFormatter(typ, time.UTC)(nil, v, 0); jsonb.Validate(text) != nil {
			t.Fatalf("%q as %s has the invalid JSON %q", input, typ, text)
		}
	})
}

func TestRow(t *testing.T) {
	b := changelog.NewBatch([]changelog.Type{integer, text, text})
	b.Cols[0].AppendInt(1)
	b.Cols[1].AppendText("a,b")
	b.Cols[2].AppendNull()
	if got, want := pgtext.Row(b.Cols, 0, time.UTC), `(1,"a,b",)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDeepJSONIsRefused(t *testing.T) {
	typ := changelog.JSONB.Type()
	err := pgtext.Parser(typ, nil)(changelog.NewVector(typ), bytes.Repeat([]byte("["), 1<<20))
	if err == nil || err.Code != sqlerr.StatementTooComplex {
		t.Errorf("got %v", err)
	}
}
