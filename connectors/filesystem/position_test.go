package filesystem

import (
	"bytes"
	"strings"
	"testing"
)

// FuzzPosition checks that a stored position is either refused, or safe to look for in a file and stored the same again.
func FuzzPosition(f *testing.F) {
	file := strings.NewReader("a,b\nc,d\n")
	var seed position
	if err := seed.advance(file, []byte("a,b\n"), 1); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.encode())
	f.Fuzz(func(t *testing.T, stored []byte) {
		var p, again position
		if p.decode(stored) != nil {
			return
		}
		if found, _ := p.isIn(file); !found && bytes.Equal(stored, seed.encode()) {
			t.Error("the file was not recognized")
		}
		if err := again.decode(p.encode()); err != nil || again != p {
			t.Errorf("%+v reads back as %+v, %v", p, again, err)
		}
	})
}
