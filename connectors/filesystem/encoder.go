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
