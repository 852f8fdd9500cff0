// Package unsafecast holds every use of unsafe in the server: views of one
// slice as another type, without a copy. A view lives as long as its source
// and changes with it.
package unsafecast

import "unsafe"

// String views b as a string.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes, which must not be written to.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Words views 64-bit words as another 64-bit type.
func Words[To, From ~int64 | ~uint64 | ~float64](words []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(words))), len(words))
}
