package pgtext

import (
	"bytes"
	"strconv"

	"streamsql/changelog"
	"streamsql/internal/sqlerr"
)

// An int2vector or an oidvector is written as numbers with spaces between.

func formatVector(dst []byte, v *changelog.Vector, i int) []byte {
	for rest := changelog.Elements(v.Bytes(i)); len(rest) > 0; {
		var n int64
		if changelog.StartsWithNull(rest) {
			_, rest = changelog.SplitValue(rest)
		} else {
			n, rest = changelog.ReadWord(rest)
		}
		if dst = strconv.AppendInt(dst, n, 10); len(rest) > 0 {
			dst = append(dst, ' ')
		}
	}
	return dst
}

func vectorParser(elem changelog.Kind) ParseFunc {
	var stored []byte
	return func(v *changelog.Vector, text []byte) *sqlerr.Error {
		stored = stored[:0]
		for field := range bytes.FieldsSeq(text) {
			n, err := ParseInt(field, elem)
			if err != nil {
				return err
			}
			stored = changelog.AppendWord(stored, n)
		}
		v.AppendBytes(stored)
		return nil
	}
}
