// Package zstd compresses whole blocks with Zstandard. Any goroutine may call it.
package zstd

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithZeroFrames(true), zstd.WithEncoderLevel(zstd.SpeedFastest)) // It fails only on bad options.
	return e
})

// Pack appends data as one frame.
func Pack(dst, data []byte) []byte { return encoder().EncodeAll(data, dst) }

// Unpacker returns a function that appends what some frames hold, and fails if that is more than maxBytes.
func Unpacker(maxBytes uint64) func(dst, packed []byte) ([]byte, error) {
	decoder := sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBytes), zstd.WithDecoderConcurrency(0)) // It fails only on bad options.
		return d
	})
	return func(dst, packed []byte) ([]byte, error) { return decoder().DecodeAll(packed, dst) }
}
