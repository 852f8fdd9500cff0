package redis

import (
	"bytes"
	"strconv"

	"streamsql/internal/unsafecast"
)

// A receipt is a run of transactions, each the number of its commands as a word, and then the commands as a span.
// A command is spelled as Redis spells it: "*" and the number of its words, and each word after "$" and its length.

func appendHead(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), '\r', '\n')
}

func appendBulk[T string | []byte](dst []byte, value T) []byte {
	return append(append(appendHead(dst, '$', len(value)), value...), '\r', '\n')
}

// appendKeyed begins a command on a key, which more arguments follow.
func appendKeyed(dst []byte, name string, key []byte, more int) []byte {
	return appendBulk(appendBulk(appendHead(dst, '*', 2+more), name), key)
}

func readHead(src []byte) (n int, rest []byte) {
	digits, rest, _ := bytes.Cut(src[1:], []byte("\r\n"))
	n, _ = strconv.Atoi(string(digits)) // appendHead wrote it.
	return n, rest
}

// readCommand returns the words of the first command as the client takes them. They share src.
func readCommand(src []byte) (words []any, rest []byte) {
	n, rest := readHead(src)
	words = make([]any, n)
	for i := range words {
		n, rest = readHead(rest)
		words[i], rest = unsafecast.String(rest[:n]), rest[n+2:]
	}
	return words, rest
}
