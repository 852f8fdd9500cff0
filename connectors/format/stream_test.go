package format_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
	"streamsql/connectors/format/raw"
)

// FuzzStream checks that no byte is lost, and that no line is split, however the bytes arrive.
func FuzzStream(f *testing.F) {
	f.Add("\ufeffa\n\nb\r\nlast")
	codec, err := raw.Format.Codec(format.Schema{Columns: connectortest.Columns("s text")})
	connectortest.Check(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		rest := strings.TrimPrefix(text, "\ufeff")
		for stream := format.NewStream(codec, iotest.OneByteReader(strings.NewReader(text))); ; {
			piece, err := stream.Next()
			if errors.Is(err, io.EOF) && rest == "" {
				return
			}
			connectortest.Check(t, err)
			var ok bool
			if rest, ok = strings.CutPrefix(rest, string(piece.Data)); !ok || rest != "" && piece.Data[len(piece.Data)-1] != '\n' {
				t.Fatalf("got %q before %q", piece.Data, rest)
			}
		}
	})
}
