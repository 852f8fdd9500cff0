package pgcopy

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
)

const binaryHeader = binarySignature + "\x00\x00\x00\x00\x00\x00\x00\x00"

func readAllBinary(in io.Reader) (*changelog.Batch, error) {
	return drain(NewBinaryReader(in, columns, time.UTC).Read)
}

func TestReadBinary(t *testing.T) {
	const null, row = "\xff\xff\xff\xff", "\x00\x02\x00\x00\x00\x01a\xff\xff\xff\xff"
	long := strings.Repeat("x", 2*readSize)
	for data, want := range map[string]string{
		binaryHeader + row + BinaryTrailer:                           `+ "a" NULL`,
		binaryHeader + row + row:                                     `+ "a" NULL|+ "a" NULL`,
		binaryHeader + "\x00\x02" + null + "\x00\x02\x00\x00" + long: `+ NULL "` + long + `"`,
		binaryHeader + row + BinaryTrailer + "x":                     "received copy data after EOF marker",
		binaryHeader + row[:6]:                                       "unexpected EOF in COPY data",
		binaryHeader + "\x00\x01" + null:                             "row field count is 1, expected 2",
		binaryHeader + "\x00\x02\xff\xff\xff\xfe":                    "invalid field size",
		binaryHeader + "\x00\x02\x7f\xff\xff\xff":                    "a field in row 1 of COPY is longer than 256 MB",
		"these are not the bytes of COPY":                            "COPY file signature not recognized",
	} {
		b, err := readAllBinary(iotest.OneByteReader(strings.NewReader(data)))
		got := strings.Join(connectortest.Lines(b), "|")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.60q: got %.60s, want %.60s", data, got, want)
		}
	}
}

func FuzzBinaryRoundTrip(f *testing.F) {
	f.Add([]byte(binaryHeader + "\x00\x02\x00\x00\x00\x01a\xff\xff\xff\xff" + BinaryTrailer))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, _ := readAllBinary(bytes.NewReader(data))
		e := NewBinaryEncoder(columns, time.UTC)
		written := e.AppendHeader(nil)
		for i := range b.Len() {
			written = e.AppendRow(written, b.Cols, i)
		}
		again, err := readAllBinary(bytes.NewReader(append(written, BinaryTrailer...)))
		connectortest.Check(t, err)
		connectortest.Equal(t, connectortest.Lines(again), connectortest.Lines(b)...)
	})
}
