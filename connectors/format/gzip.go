package format

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/gzip"
)

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// AppendGzip appends data as one gzip member. Members that follow one another are one gzip file.
func AppendGzip(dst, data []byte) []byte {
	w, out := gzipWriters.Get().(*gzip.Writer), bytes.NewBuffer(dst)
	w.Reset(out)
	_, _ = w.Write(data) // Writing to a buffer does not fail.
	_ = w.Close()
	w.Reset(nil)
	gzipWriters.Put(w)
	return out.Bytes()
}
