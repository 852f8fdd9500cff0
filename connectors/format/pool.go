package format

import "sync"

// DecoderPool lets several goroutines decode with one codec. The zero value is ready.
type DecoderPool struct{ idle sync.Pool }

// Decode is that of a [Decoder] of the codec, which must be the same in every call.
func (p *DecoderPool) Decode(codec Codec, block Block, out *Rows) {
	decoder, pooled := p.idle.Get().(Decoder)
	if !pooled {
		decoder = codec.NewDecoder()
	}
	decoder.Decode(block, out)
	p.idle.Put(decoder)
}
