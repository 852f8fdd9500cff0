package pattern

import "strings"

// commonBytes are those of text and URLs, from the most frequent.
const commonBytes = " etaoinsr/hld.cum0p1f2g-wy3b45v6789,k:=&x_jqz"

// needle finds a literal by its rarest byte, where strings.Index goes by the first.
type needle struct {
	text string
	rare int
}

func newNeedle(text string) needle {
	n, rarest := needle{text: text}, uint(0)
	for i := range len(text) {
		if rank := uint(strings.IndexByte(commonBytes, text[i])); rank > rarest {
			n.rare, rarest = i, rank
		}
	}
	return n
}

// index returns where the literal first occurs in s, or -1.
func (n *needle) index(s string) int {
	const falseStarts = 3
	at, last := 0, len(s)-len(n.text)
	for tries := 0; tries < falseStarts && n.text != ""; tries++ {
		if at > last {
			return -1
		}
		ahead := strings.IndexByte(s[at+n.rare:last+n.rare+1], n.text[n.rare])
		if at += ahead; ahead < 0 {
			return -1
		}
		if s[at:at+len(n.text)] == n.text {
			return at
		}
		at++
	}
	if ahead := strings.Index(s[at:], n.text); ahead >= 0 {
		return at + ahead
	}
	return -1
}
