package kafka

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// batch is a record batch in the form of Kafka 0.11 and later: a header with these
// big-endian fields, and then its records, which may be compressed together.
type batch []byte

const (
	atBaseOffset     = 0
	atLength         = 8
	atLeaderEpoch    = 12 // The length counts from here.
	atMagic          = 16
	atChecksum       = 17
	atAttributes     = 21 // The checksum covers all from here.
	atLastDelta      = 23
	atFirstTimestamp = 27
	atMaxTimestamp   = 35
	atProducer       = 43
	atProducerEpoch  = 51
	atSequence       = 53
	atCount          = 57
	headerSize       = 61

	magic = 2
)

// The attributes of a batch.
const (
	codecMask     = 0x07
	logAppendTime = 0x08
	transactional = 0x10
	control       = 0x20
)

var (
	bigEndian  = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errOldFormat = errors.New("the records are in the format of Kafka 0.10 or earlier, which is not supported")
	errDamaged   = errors.New("the batch of records is damaged")
)

// cutBatch returns the batch that data begins with, or nil if not all of it is there.
func cutBatch(data []byte) (b batch, rest []byte, err error) {
	if len(data) <= atMagic {
		return nil, data, nil
	}
	switch size := atLeaderEpoch + int64(bigEndian.Uint32(data[atLength:])); {
	case size > int64(len(data)):
		return nil, data, nil
	case data[atMagic] < magic:
		return nil, data, errOldFormat
	case data[atMagic] > magic || size < headerSize:
		return nil, data, errDamaged
	default:
		return data[:size:size], data[size:], nil
	}
}

func (b batch) int64At(at int) int64 { return int64(bigEndian.Uint64(b[at:])) }
func (b batch) int32At(at int) int32 { return int32(bigEndian.Uint32(b[at:])) }

func (b batch) attributes() byte { return b[atAttributes+1] }
func (b batch) count() int       { return int(b.int32At(atCount)) }
func (b batch) checksum() uint32 { return crc32.Checksum(b[atAttributes:], castagnoli) }

// next returns the offset after the batch, even if its last records have been compacted away.
func (b batch) next() int64 { return b.int64At(atBaseOffset) + int64(b.int32At(atLastDelta)) + 1 }

// sign completes a batch for a producer, whose id is -1 outside a transaction.
func (b batch) sign(producer int64, epoch int16, sequence int32) {
	if producer >= 0 {
		b[atAttributes+1] |= transactional
	}
	bigEndian.PutUint64(b[atProducer:], uint64(producer))
	bigEndian.PutUint16(b[atProducerEpoch:], uint16(epoch))
	bigEndian.PutUint32(b[atSequence:], uint32(sequence))
	bigEndian.PutUint32(b[atChecksum:], b.checksum())
}

// record is one that is being written. Its key and value are nil if they are null, and its headers are as they are stored.
type record struct {
	timestamp           int64
	key, value, headers []byte
}

// cursor reads the fields of records. After a fault it is failed, and yields zeros.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) varint() int64 {
	x, n := binary.Varint(c.data)
	if n <= 0 {
		c.data, c.failed = nil, true
		return 0
	}
	c.data = c.data[n:]
	return x
}

// bytes reads a length and that many bytes. A negative length is nil.
func (c *cursor) bytes() (b []byte) {
	switch n := c.varint(); {
	case n > int64(len(c.data)):
		c.data, c.failed = nil, true
	case n >= 0:
		b, c.data = c.data[:n:n], c.data[n:]
	}
	return b
}

// field is the place of a key or value in the records of a batch. Its size is negative if it is null.
type field struct{ start, size int32 }

func (f field) in(body []byte) []byte {
	if f.size < 0 {
		return nil
	}
	return body[f.start:][:f.size]
}

// entry is a record that is being read. It has no pointers, so that the collector is not involved.
type entry struct {
	// These count from those of its batch.
	offset, timestamp   int64
	key, value, headers field
	// batch is its batch's place in a chunk.
	batch int32
}

// varintAt returns the number at a place, and the place after it. That is past the end of data if there is no number.
// It repeats [cursor.varint] for speed: each record that is read has five.
func varintAt(data []byte, at int) (int64, int) {
	var u uint64
	for shift := 0; at < len(data) && shift < 64; shift += 7 {
		c := data[at]
		at++
		if u |= uint64(c&0x7f) << shift; c < 0x80 {
			return int64(u>>1) ^ -int64(u&1), at
		}
	}
	return 0, len(data) + 1
}

// read fills in the record at a place in a batch's uncompressed records, and returns the place of the next, or -1 if it is damaged.
func (e *entry) read(body []byte, at int) (next int) {
	size, at := varintAt(body, at)
	if size < 1 || size > int64(len(body)-at) {
		return -1
	}
	body = body[:at+int(size)]
	e.timestamp, at = varintAt(body, at+1) // Its attributes are not used.
	e.offset, at = varintAt(body, at)
	if size, at = varintAt(body, at); size > int64(len(body)-at) {
		return -1
	}
	e.key = field{int32(at), int32(max(size, -1))}
	if size, at = varintAt(body, at+int(max(size, 0))); size > int64(len(body)-at) || at > len(body) {
		return -1
	}
	e.value = field{int32(at), int32(max(size, -1))}
	at += int(max(size, 0))
	e.headers = field{int32(at), int32(len(body) - at)}
	return len(body)
}

// builder gathers the records of one batch.
type builder struct {
	body          []byte
	count         int
	first, latest int64
}

// recordOverhead is the most that a record takes beyond its key, value and headers.
const recordOverhead = 5 + 1 + 10 + 5 + 5 + 5

func (r *record) maxSize() int { return recordOverhead + len(r.key) + len(r.value) + len(r.headers) }

func appendNullable(dst, b []byte) []byte {
	if b == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

func (b *builder) add(r *record) {
	if b.count == 0 {
		b.first, b.latest = r.timestamp, r.timestamp
	}
	var space [recordOverhead]byte
	head := binary.AppendVarint(binary.AppendVarint(space[:1], r.timestamp-b.first), int64(b.count))
	lengths := binary.AppendVarint(binary.AppendVarint(head[len(head):], int64(len(r.key))), int64(len(r.value)))
	size := len(head) + len(lengths) + len(r.key) + len(r.value) + len(r.headers)
	body := append(binary.AppendVarint(b.body, int64(size)), head...)
	b.body = append(appendNullable(appendNullable(body, r.key), r.value), r.headers...)
	b.count, b.latest = b.count+1, max(b.latest, r.timestamp)
}

// appendBatch appends the unsigned batch, given its records as compressed by a codec, and starts the next.
func (b *builder) appendBatch(dst, body []byte, codec byte) []byte {
	var header [headerSize]byte
	bigEndian.PutUint32(header[atLength:], uint32(headerSize-atLeaderEpoch+len(body)))
	bigEndian.PutUint32(header[atLeaderEpoch:], 1<<32-1)
	header[atMagic], header[atAttributes+1] = magic, codec
	bigEndian.PutUint32(header[atLastDelta:], uint32(b.count-1))
	bigEndian.PutUint64(header[atFirstTimestamp:], uint64(b.first))
	bigEndian.PutUint64(header[atMaxTimestamp:], uint64(b.latest))
	bigEndian.PutUint32(header[atCount:], uint32(b.count))
	b.body, b.count = b.body[:0], 0
	return append(append(dst, header[:]...), body...)
}

// murmur2 is the hash by which Java's producer picks the partition of a key.
func murmur2(key []byte) int {
	const m = 0x5bd1e995
	h := 0x9747b28c ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := binary.LittleEndian.Uint32(key) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(key) > 0 {
		for i, c := range key {
			h ^= uint32(c) << (8 * i)
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return int((h ^ h>>15) & 0x7fffffff)
}
