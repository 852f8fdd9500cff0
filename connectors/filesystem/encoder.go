package filesystem

import "streamsql/connectors/format"

// fileEncoder makes the bytes of one file. Its methods append those that are ready.
type fileEncoder interface {
	Append(dst []byte, run format.Run) ([]byte, error)
	// Held is the size of what has been taken and is not yet ready.
	Held() int
	// Flush makes that ready.
	Flush(dst []byte) []byte
	End(dst []byte) []byte
}

func (w *writer) newFileEncoder() (fileEncoder, error) {
	switch {
	case w.columnar != nil:
		return w.columnar.NewWriter()
	case compression.Get(w.Options) == "gzip":
		return &gzipEncoder{records: plainEncoder{encoder: w.encoder}}, nil
	}
	return &plainEncoder{encoder: w.encoder}, nil
}

type plainEncoder struct {
	encoder format.Encoder
	begun   bool
}

func (e *plainEncoder) Append(dst []byte, run format.Run) ([]byte, error) {
	if !e.begun {
		dst, e.begun = e.encoder.Begin(dst, run), true
	}
	return e.encoder.Encode(dst, run)
}

func (e *plainEncoder) Held() int { return 0 }

func (e *plainEncoder) Flush(dst []byte) []byte { return dst }

func (e *plainEncoder) End(dst []byte) []byte { return dst }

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
