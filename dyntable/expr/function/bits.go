package function

import (
	"strconv"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
)

func init() {
	register("Hashing and encoding", func(f *family) {
		f.add("bits_to_integer", "`s::bit(n)::int`, `s::bit(n)::bigint`: the number that the first n bits spell, of an integer that has the third argument's bits.",
			try3(tText, tInt4, tInt4, tInt8, bitsToInteger))
	})
}

// bitsToInteger reads binary digits, or hexadecimal ones after an x. Zeros make up for any that are missing.
func bitsToInteger(text string, length, width int64) (int64, *sqlerr.Error) {
	digitBits, base := 1, "binary"
	if text != "" && text[0]|0x20 == 'x' {
		text, digitBits, base = text[1:], 4, "hexadecimal"
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	var bits uint64
	for i, r := range text {
		digit, err := strconv.ParseUint(text[i:i+1], 1<<digitBits, 8)
		if err != nil {
			return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, `"%c" is not a valid %s digit`, r, base)
		}
		if shift := 64 - (i+1)*digitBits; shift >= 0 {
			bits |= digit << shift
		}
	}
	if length < 1 || length > width || width > 64 {
		return 0, expr.RangeOf(changelog.Int4).Err
	}
	return int64(bits>>(64-length)<<(64-width)) >> (64 - width), nil
}
