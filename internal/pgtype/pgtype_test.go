package pgtype

import (
	"bytes"
	"encoding/hex"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/internal/sqlerr"
)

// named returns the type with a typname, or "map".
func named(t testing.TB, name string) changelog.Type {
	if elem, isArray := strings.CutPrefix(name, "_"); isArray {
		return changelog.ArrayOf(named(t, elem))
	}
	switch name {
	case "map":
		return changelog.MapOf(named(t, "text"), named(t, "int4"))
	case "record":
		return changelog.RowOf([]changelog.Column{{Type: named(t, "int4")}, {Type: named(t, "text")}, {Type: named(t, "_int8")}}...)
	}
	typ, ok := Named(name)
	if !ok {
		t.Fatalf("no type %q", name)
	}
	return typ
}

func unhex(t testing.TB, s string) []byte {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

type sample struct {
	typ    changelog.Type
	text   string
	binary []byte
}

func samples(t testing.TB) []sample {
	content, err := os.ReadFile("testdata/binary.tsv")
	if err != nil {
		t.Fatal(err)
	}
	var all []sample
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); line[0] != '#' {
			all = append(all, sample{named(t, fields[0]), fields[1], unhex(t, fields[2])})
		}
	}
	return all
}

// decodeToText returns the text form of binary data, or the SQLSTATE that refuses it.
func decodeToText(typ changelog.Type, data []byte) string {
	v := changelog.NewVector(typ)
	if err := Decoder(typ, time.UTC)(v, data); err != nil {
		return string(err.Code)
	}
	return string(pgtext.Formatter(typ, time.UTC)(nil, v, 0))
}

func encodeText(typ changelog.Type, text string) ([]byte, *sqlerr.Error) {
	v := changelog.NewVector(typ)
	if err := pgtext.Parser(typ, time.UTC)(v, []byte(text)); err != nil {
		return nil, err
	}
	return Encoder(typ, time.UTC)(nil, v, 0), nil
}

func TestBinaryFormsArePostgreSQLs(t *testing.T) {
	for _, s := range samples(t) {
		if got := decodeToText(s.typ, s.binary); got != s.text {
			t.Errorf("%s %s: decoded as %s", s.typ, s.text, got)
		}
		// The bits of a NaN are not agreed.
		if got, err := encodeText(s.typ, s.text); !bytes.Equal(got, s.binary) && (!s.typ.Kind.IsFloat() || s.text != "NaN") {
			t.Errorf("%s %s: encoded as %x, %v, not %x", s.typ, s.text, got, err, s.binary)
		}
	}
}

func TestDecoderAppliesModifiersAndRefusesBadData(t *testing.T) {
	for _, c := range []struct {
		name       string
		modifier   int32
		data, want string
	}{
		{"numeric", 5<<16 | 1 + 4, "0002 0000 0000 0002 0001 09c4", "1.3"},
		{"numeric", 1<<16 | 1 + 4, "0001 0000 0000 0000 0001", "22003"},
		{"numeric", -1, "0002 0000 0000 0001 0001 270f", "1.9"},
		{"numeric", -1, "0001 0000 0000 0000 2710", "22P03"},
		{"numeric", -1, "0002 0000 0000 0000 0001", "22P03"},
		{"numeric", -1, "0000 0000 1234 0000", "22P03"},
		{"varchar", 1 + 4, "6162", "22001"},
		{"bpchar", 3 + 4, "61", "a  "},
		{"timestamp", 0, "00000000000aae60", "2000-01-01 00:00:01"},
		{"timestamp", -1, "7ffffffffffffffe", "22008"},
		{"time", -1, "ffffffffffffffff", "22008"},
		{"date", -1, "7ffffffe", "22008"},
		{"int4", -1, "0001", "22P03"},
		{"text", -1, "ff", "22021"},
		{"text", -1, "6100", "22021"},
		{"json", -1, "7b", "22P02"},
		{"jsonb", -1, "0231", "22P03"},
		{"_int4", -1, "00000000 00000000 00000014", "42804"},
		{"_int4", -1, "00000002 00000000 00000017 00000001 00000001 00000001 00000002 ffffffff", "0A000"},
		{"_int4", -1, "00000001 00000000 00000017 00000001 00000000 00000004 00000001", "0A000"},
		{"_int4", -1, "00000001 00000000 00000017 7fffffff 00000001", "22P03"},
		{"_int4", -1, "00000000 00000000 00000017 00", "22P03"},
		{"_text", -1, "00000001 00000000 00000413 00000001 00000001 00000001 61", "{a}"},
		{"int2vector", -1, "00000001 00000000 00000015 00000001 00000001 00000002 0001", "22P03"},
		{"int2vector", -1, "00000001 00000000 00000015 00000001 00000000 ffffffff", "22P03"},
		{"oidvector", -1, "00000002 00000000 0000001a 00000001 00000000 00000001 00000000 00000004 00000001", "22P03"},
		{"record", -1, "00000001", "42804"},
	} {
		if got := decodeToText(WithModifier(named(t, c.name), c.modifier), unhex(t, c.data)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestNumericRoundTrip(t *testing.T) {
	numeric := changelog.Numeric.Type()
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(0|-?[1-9][0-9]{0,20}0{0,30})(\.0{0,9}[0-9]{1,30})?`).Draw(t, "text")
		data, err := encodeText(numeric, text)
		if got := decodeToText(numeric, data); got != text {
			t.Fatalf("came back as %s from %x, %v", got, data, err)
		}
	})
}

func TestOIDsAndModifiers(t *testing.T) {
	for _, c := range []struct {
		oid      uint32
		modifier int32
		want     string
	}{
		{23, -1, "integer"},
		{1700, 655366, "numeric(10,2)"},
		{1700, 329730, "numeric(5,-2)"},
		{1043, 11, "character varying(7)"},
		{1184, 3, "timestamp(3) with time zone"},
		{1186, 2147418114, "interval(2)"},
		{1014, 6, "character(2)[]"},
	} {
		typ, _ := Lookup(c.oid)
		if typ = WithModifier(typ, c.modifier); typ.String() != c.want || OID(typ) != c.oid || Modifier(typ) != c.modifier {
			t.Errorf("%+v: got %s, with OID %d and modifier %d", c, typ, OID(typ), Modifier(typ))
		}
	}
	for name, want := range map[string]uint32{"map": 25, "_map": 1009, "__int4": 25, "unknown": 25, "_void": 1009} {
		if got := OID(named(t, name)); got != want {
			t.Errorf("%s has the OID %d", name, got)
		}
	}
}

// FuzzDecoder checks that what a decoder accepts can be shown, and survives another round.
func FuzzDecoder(f *testing.F) {
	types := []changelog.Type{named(f, "map"), named(f, "_map"), named(f, "__int4")}
	for _, s := range samples(f) {
		f.Add(uint8(len(types)), s.binary)
		types = append(types, s.typ)
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		typ := types[int(choice)%len(types)]
		v := changelog.NewVector(typ)
		if err := Decoder(typ, time.UTC)(v, data); err != nil {
			if v.Len() > 0 {
				t.Fatalf("%s: a value was left behind by %v", typ, err)
			}
			return
		}
		first, second := decodeToText(typ, data), decodeToText(typ, Encoder(typ, time.UTC)(nil, v, 0))
		if first != second || pgtext.CheckText([]byte(first)) != nil {
			t.Fatalf("%s: %s came back as %s", typ, first, second)
		}
	})
}
