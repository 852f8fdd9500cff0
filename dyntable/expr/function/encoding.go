package function

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/dyntable/expr"
	"streamsql/internal/sqlerr"
	"streamsql/internal/unsafecast"
)

func init() {
	register("Hashing and encoding", func(f *family) {
		declareHashes(f)
		declareEncodings(f)
	})
}

func declareHashes(f *family) {
	f.add("md5", "The MD5 hash, in hexadecimal.", digest(md5.New, tText, tText), digest(md5.New, tBytea, tText))
	f.add("sha1", "The SHA-1 hash, in hexadecimal (Flink).", digest(sha1.New, tText, tText))
	for _, h := range sha2Hashes {
		name := fmt.Sprint("sha", h.bits)
		f.add(name, "A SHA-2 hash.", digest(h.create, tBytea, tBytea))
		f.add(name, "A SHA-2 hash, in hexadecimal (Flink). A bare literal is read as bytea.",
			digest(h.create, tText, tText).accepting(func(args types) bool { return args[0].Kind != changelog.Unknown }))
	}
	f.add("sha2", "The SHA-2 hash of 224, 256, 384 or 512 bits, in hexadecimal (Flink).",
		append2(tText, tInt4, tText, func(dst []byte, s string, size int64) ([]byte, *sqlerr.Error) {
			for _, h := range sha2Hashes {
				if h.bits == size {
					return appendDigest(dst, h.create(), s, true), nil
				}
			}
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "sha2 has no hash of %d bits", size)
		}))
	f.add("crc32", "The CRC-32 checksum.", checksum(crc32.IEEE))
	f.add("crc32c", "The CRC-32C checksum.", checksum(crc32.Castagnoli))
}

var sha2Hashes = []struct {
	bits   int64
	create func() hash.Hash
}{{224, sha256.New224}, {256, sha256.New}, {384, sha512.New384}, {512, sha512.New}}

// digest gives the hash as bytea, or as text in hexadecimal.
func digest(create func() hash.Hash, param, result codec[string]) body {
	return perSite(func(*expr.Site) body {
		h := create()
		return append1(param, result, func(dst []byte, s string) ([]byte, *sqlerr.Error) {
			return appendDigest(dst, h, s, result.Kind == changelog.Text), nil
		}).total()
	})
}

func appendDigest(dst []byte, h hash.Hash, s string, inHex bool) []byte {
	h.Reset()
	h.Write(unsafecast.Bytes(s))
	start := len(dst)
	if dst = h.Sum(dst); inHex {
		dst = slices.Delete(hex.AppendEncode(dst, dst[start:]), start, start+h.Size())
	}
	return dst
}

func checksum(polynomial uint32) body {
	return func1(tBytea, tInt8, func(s string) int64 {
		return int64(crc32.Checksum(unsafecast.Bytes(s), crc32.MakeTable(polynomial)))
	})
}

func declareEncodings(f *family) {
	f.add("encode", "Bytes as text: `hex`, `base64` or `escape`.", append2(tBytea, tText, tText, appendEncoded))
	f.add("decode", "The bytes that encode made text of.", append2(tText, tText, tBytea, appendDecoded))
	f.add("convert_to", "Text as bytes in a character set: "+charsetNames+".", append2(tText, tCharset, tBytea, appendInCharset))
	f.add("convert_from", "Bytes in a character set as text.", append2(tBytea, tCharset, tText, appendFromCharset))
	f.add("convert", "Bytes in one character set as bytes in another.",
		inlined(types{tBytea.Type, tText.Type, tText.Type}, tBytea.Type, func(args []*expr.Expr) (*expr.Expr, error) {
			text, err := expr.Call("convert_from", args[:2]...)
			if err != nil {
				return nil, err
			}
			return expr.Call("convert_to", text, args[2])
		}))
	f.add("encode", "Text as bytes in a character set (Flink).", append2(tText, tCharset, tBytea, appendInCharset).
		accepting(func(args types) bool { return args[0].Kind != changelog.Unknown }))
	f.add("decode", "Bytes in a character set as text (Flink).", append2(tBytea, tCharset, tText, appendFromCharset))
	toBase64 := func(dst []byte, s string) ([]byte, *sqlerr.Error) {
		return base64.StdEncoding.AppendEncode(dst, unsafecast.Bytes(s)), nil
	}
	f.add("to_base64", "In base 64, on one line (Flink).", append1(tText, tText, toBase64).total(), append1(tBytea, tText, toBase64).total())
	f.add("from_base64", "The text that to_base64 encoded (Flink).", append1(tText, tText, func(dst []byte, s string) ([]byte, *sqlerr.Error) {
		decoded, err := appendDecoded(dst, s, "base64")
		if err != nil {
			return nil, err
		}
		return decoded, pgtext.CheckText(decoded[len(dst):])
	}))
	f.add("hex", "In upper-case hexadecimal (Flink).",
		append1(tText, tText, func(dst []byte, s string) ([]byte, *sqlerr.Error) { return fmt.Appendf(dst, "%X", s), nil }).total(),
		append1(tInt8, tText, func(dst []byte, n int64) ([]byte, *sqlerr.Error) { return fmt.Appendf(dst, "%X", uint64(n)), nil }).total())
	f.add("unhex", "The bytes that hexadecimal digits spell, or NULL (Flink).", append1(tText, tBytea, func(dst []byte, s string) ([]byte, *sqlerr.Error) {
		dst, err := hex.AppendDecode(dst, unsafecast.Bytes("0"[:len(s)%2]+s))
		return orNull(dst, err == nil)
	}).total())
	f.add("url_encode", "As a value in an HTML form (Flink).", func1(tText, tText, func(s string) string {
		return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(s), "%2A", "*"), "~", "%7E")
	}))
	f.add("url_decode", "The text that url_encode encoded, or NULL (Flink).", try1(tText, tText, func(s string) (string, *sqlerr.Error) {
		s, err := url.QueryUnescape(s)
		return orNull(s, err == nil && pgtext.CheckText(unsafecast.Bytes(s)) == nil)
	}).total())
}

func errEncoding(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized encoding: "%s"`, name)
}

func appendEncoded(dst []byte, s, encoding string) ([]byte, *sqlerr.Error) {
	const bytesPerLine = 57
	switch data := unsafecast.Bytes(s); strings.ToLower(encoding) {
	case "hex":
		return hex.AppendEncode(dst, data), nil
	case "base64":
		for line := range slices.Chunk(data, bytesPerLine) {
			if dst = base64.StdEncoding.AppendEncode(dst, line); len(line) == bytesPerLine {
				dst = append(dst, '\n')
			}
		}
		return dst, nil
	case "escape":
		for _, c := range data {
			switch {
			case c == 0 || c >= utf8.RuneSelf:
				dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
			case c == '\\':
				dst = append(dst, c, c)
			default:
				dst = append(dst, c)
			}
		}
		return dst, nil
	}
	return nil, errEncoding(encoding)
}

func appendDecoded(dst []byte, s, encoding string) ([]byte, *sqlerr.Error) {
	switch text := unsafecast.Bytes(s); strings.ToLower(encoding) {
	case "hex":
		return pgtext.AppendHexBytes(dst, text)
	case "base64":
		if bytes.ContainsAny(text, " \t") {
			text = bytes.Join(bytes.Fields(text), nil)
		}
		decoded, err := base64.StdEncoding.AppendDecode(dst, text)
		if err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid base64 sequence: %w", err)
		}
		return decoded, nil
	case "escape":
		return pgtext.AppendUnescapedBytes(dst, text)
	}
	return nil, errEncoding(encoding)
}
