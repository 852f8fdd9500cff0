package filesystem

import (
	"bufio"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"streamsql/connectors/format"
)

func (t *table) isGzip(name string) bool {
	how, extension := compression.Get(t.Options), strings.ToLower(filepath.Ext(name))
	return how == "gzip" || how == "auto" && (extension == ".gz" || extension == ".gzip")
}

// gzipReader unpacks a run of gzip members. It starts each itself, because [gzip.Reader]
// takes a header that is cut short for the end of the file.
type gzipReader struct {
	in     *bufio.Reader
	member gzip.Reader
	begun  bool
}

func (g *gzipReader) Read(data []byte) (int, error) {
	if !g.begun {
		if _, err := g.in.Peek(1); err != nil {
			return 0, err
		}
		if err := g.member.Reset(g.in); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		g.member.Multistream(false)
	}
	n, err := g.member.Read(data)
	if g.begun = !errors.Is(err, io.EOF); !g.begun {
		return n, nil
	}
	return n, err
}

// memberBytes of records are compressed together.
const memberBytes = 1 << 20

// gzipEncoder writes a run of gzip members. So the file is whole wherever a checkpoint cuts it, and an open file holds no compressor.
type gzipEncoder struct {
	records plainEncoder
	held    []byte
}

func (e *gzipEncoder) Append(dst []byte, run format.Run) (_ []byte, err error) {
	if e.held, err = e.records.Append(e.held, run); len(e.held) >= memberBytes {
		dst, e.held = format.AppendGzip(dst, e.held), e.held[:0]
	}
	return dst, err
}

func (e *gzipEncoder) Held() int { return len(e.held) }

func (e *gzipEncoder) Flush(dst []byte) []byte {
	if len(e.held) > 0 {
		dst = format.AppendGzip(dst, e.held)
	}
	e.held = nil
	return dst
}

func (e *gzipEncoder) End(dst []byte) []byte { return e.Flush(dst) }
