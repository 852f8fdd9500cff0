package changelog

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
	for i, at := range c.At {
		ended := at == ends[i]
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
			c.At[i] = uint32(len(rows) - len(rest))
		}
	}
	c.Rows = rows
	v.Share(rows)
}
