package redis

import (
	"bufio"
	"io"
	"slices"
	"strconv"

	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

func appendHead(dst []byte, kind byte, n int) []byte {
	return append(strconv.AppendInt(append(dst, kind), int64(n), 10), '\r', '\n')
}

func appendBulk[T string | []byte](dst []byte, value T) []byte {
	return append(append(appendHead(dst, '$', len(value)), value...), '\r', '\n')
}

func appendCommand(dst []byte, words ...string) []byte {
	dst = appendHead(dst, '*', len(words))
	for _, word := range words {
		dst = appendBulk(dst, word)
	}
	return dst
}

// appendKeyed begins a command on a key, which more arguments follow.
func appendKeyed(dst []byte, name string, key []byte, more int) []byte {
	return appendBulk(appendBulk(appendHead(dst, '*', 2+more), name), key)
}

const (
	maxReplyBytes = format.MaxRecordBytes
	maxReplyItems = 1 << 20
)

var (
	errNotRedis = sqlerr.New(sqlerr.IOError, "the answer is not in the protocol of Redis").WithHint("Check 'port' and 'ssl'.")
	errTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "a value has more than %d MB or %d parts", maxReplyBytes>>20, maxReplyItems)
)

// reply is one answer in version 2 of the protocol, with its arrays flattened.
type reply struct {
	// data has the strings, each of which ends at one of ends.
	data []byte
	ends []int
	// null says that a string or an array was missing.
	null bool
	// refusal is the first error within it.
	refusal string
}

func (r *reply) item(i int) []byte {
	if i == 0 {
		return r.data[:r.ends[0]]
	}
	return r.data[r.ends[i-1]:r.ends[i]]
}

func (r *reply) read(in *bufio.Reader) error {
	*r = reply{data: r.data[:0], ends: r.ends[:0]}
	for left, seen := 1, 0; left > 0; left, seen = left-1, seen+1 {
		line, partial, err := in.ReadLine()
		if err != nil {
			return err
		} else if partial || len(line) == 0 {
			return errNotRedis
		}
		switch kind := line[0]; kind {
		case '+', ':':
		case '-':
			if r.refusal == "" {
				r.refusal = strconv.QuoteToGraphic(string(line[1:]))
				r.refusal = r.refusal[1 : len(r.refusal)-1]
			}
		case '*', '$':
			switch n, err := strconv.Atoi(string(line[1:])); {
			case err != nil:
				return errNotRedis
			case n < 0:
				r.null = true
			case kind == '*' && n > maxReplyItems-left-seen || kind == '$' && n > maxReplyBytes-len(r.data):
				return errTooLarge
			case kind == '*':
				left += n
			default:
				if err := r.readString(in, n); err != nil {
					return err
				}
			}
		default:
			return errNotRedis
		}
	}
	return nil
}

func (r *reply) readString(in io.Reader, n int) error {
	end := len(r.data) + n
	r.data = slices.Grow(r.data, n+2)
	_, err := io.ReadFull(in, r.data[len(r.data):end+2])
	r.data, r.ends = r.data[:end], append(r.ends, end)
	return err
}
