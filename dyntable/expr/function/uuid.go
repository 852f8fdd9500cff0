package function

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register("UUIDs", func(f *family) {
		f.add("gen_random_uuid, uuidv4", "A random UUID.", newUUIDs(4))
		f.add("uuidv7", "A random UUID that begins with the time.", newUUIDs(7))
		f.add("uuid", "A random UUID, as text (Flink).", inlined(nil, tText.Type, func([]*expr.Expr) (*expr.Expr, error) {
			id, err := expr.Call("uuidv4")
			if err != nil {
				return nil, err
			}
			return expr.Cast(id, tText.Type, expr.Explicit)
		}))
		f.add("uuid_extract_version", "The version of an RFC 9562 UUID, or NULL.", try1(tUUID, tInt2, func(id string) (int64, *sqlerr.Error) {
			return orNull(uuidVersion(id))
		}).total())
		f.add("uuid_extract_timestamp", "The time in a UUID of version 1 or 7, or NULL.", try1(tUUID, tTimestampTZ, uuidTime).total())
	})
}

const uuidSize = 16

func newUUIDs(version byte) body {
	return vectorized(nil, tUUID.Type, func(*expr.Site) expr.Kernel {
		var last uint64 // in 4096ths of a millisecond; it only goes up, so that the UUIDs do
		return func(f *expr.Frame) {
			f.Out.Data = resized(f.Out.Data, uuidSize*f.Len)
			rand.Read(f.Out.Data)
			words, now := f.Words(), uint64(time.Now().UnixMicro())
			for i := range words {
				id := f.Out.Data[uuidSize*i:]
				if version == 7 {
					last = max(last+1, now*4096/1000)
					binary.BigEndian.PutUint64(id, last>>12<<16|last&0xfff)
				}
				id[6], id[8] = id[6]&0x0f|version<<4, id[8]&0x3f|0x80
				words[i] = changelog.SpanWord(uuidSize*i, uuidSize)
			}
		}
	}).volatile().total()
}

func uuidVersion(id string) (version int64, ok bool) { return int64(id[6] >> 4), id[8]>>6 == 2 }

func uuidTime(id string) (int64, *sqlerr.Error) {
	high := binary.BigEndian.Uint64(unsafecast.Bytes(id))
	switch version, ok := uuidVersion(id); {
	case ok && version == 7:
		return int64(high>>16) * datetime.Millisecond, nil
	case ok && version == 1:
		ticks := high&0xfff<<48 | high>>16&0xffff<<32 | high>>32 // of 100 ns, since the Gregorian calendar began
		return int64(ticks/10) + datetime.DateOf(1582, 10, 15)*datetime.Day, nil
	}
	return 0, expr.ErrNull
}
