package state

import "streamsql/internal/unsafecast"

const hugePage = 2 << 20

// makeLarge is make, for a slice without pointers. A large one is backed by huge
// pages where the system has them, which saves a page fault for every 4 kB of new state.
func makeLarge[T any](n int) []T {
	s := make([]T, n)
	if raw := unsafecast.Memory(s); len(raw) >= hugePage {
		adviseHuge(raw)
	}
	return s
}
