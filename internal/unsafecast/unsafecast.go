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

// Offset returns where s begins in data, if s is a view of part of it.
func Offset(data []byte, s string) (offset int, ok bool) {
	at := uintptr(unsafe.Pointer(unsafe.StringData(s))) - uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return int(at), at <= uintptr(len(data)) && len(s) <= len(data)-int(at)
}

// Memory views the bytes of a slice whose elements hold no pointers.
func Memory[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(element))
}
