package testserver

import (
	"fmt"
	"testing"
	"time"
)

// Patience is how long anything may take, on a machine that is busy with other tests, before it counts as stuck.
const Patience = 90 * time.Second

// Eventually repeats a look until it gives what is wanted, and ends the test if [Patience] runs out first.
func Eventually[T comparable](t testing.TB, what string, want T, look func() T) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for got := look(); got != want; got = look() {
		if time.Now().After(deadline) {
			t.Fatalf("%s: got %q, want %q", what, fmt.Sprint(got), fmt.Sprint(want))
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Until is [Eventually] for a condition.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Eventually(t, what, true, holds)
}
