package changelog

import "encoding/binary"

// wordMasks has, by tag, the bits of a word's bytes.
var wordMasks = [16]uint64{2: 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// Cursors are places in a run of stored rows, one in each row, that move on a column at a time.
// That keeps the loop for each column tight, which reading row by row cannot.
type Cursors struct {
	Rows []byte
	// At has each row's next value, and Ends where the row ends.
	At, Ends []uint32
}

// Skip passes the next value of each row that has one.
func (c *Cursors) Skip() {
	rows, ends := c.Rows, c.Ends[:len(c.At)]
	for i, at := range c.At {
		if at == ends[i] {
			continue
		}
		if tag := uint32(rows[at]); tag-tagWord < tagShort-tagWord {
			c.At[i] = at + tag
		} else {
			value, _ := SplitValue(rows[at:])
			c.At[i] = at + uint32(len(value))
		}
	}
}

// Read makes v the next value of each row, and passes it. A row that has ended gets the stored
// value missing. V shares Rows, which grows by that value if it is needed.
func (c *Cursors) Read(v *Vector, missing []byte) {
	words, rows, ends, filler := v.Resize(len(c.At)), c.Rows, c.Ends[:len(c.At)], uint32(0)
	places := c.At
	for i, at := range places {
		ended := at == ends[i]
		if !ended && int(at)+9 <= len(rows) {
			// Most values are words, and this does what ReadWord does without slicing.
			if value := (*[9]byte)(rows[at:]); value[0]-tagWord < tagShort-tagWord {
				zigzag := binary.LittleEndian.Uint64(value[1:]) & wordMasks[value[0]&15]
				words[i], places[i] = int64(zigzag>>1)^-int64(zigzag&1), at+uint32(value[0])
				continue
			}
		}
		if ended {
			if filler == 0 {
				filler, rows = uint32(len(rows)), append(rows, missing...)
			}
			at = filler
		}
		var rest []byte
		switch tag := rows[at]; {
		case tag == tagNull:
			words[i], rest = 0, rows[at+1:]
			v.Nulls.Set(i)
		case tag < tagShort:
			words[i], rest = ReadWord(rows[at:])
		default:
			var value []byte
			value, rest = ReadSpan(rows[at:])
			words[i] = SpanWord(len(rows)-len(rest)-len(value), len(value))
		}
		if !ended {
			places[i] = uint32(len(rows) - len(rest))
		}
	}
	c.Rows = rows
	v.Share(rows)
}
