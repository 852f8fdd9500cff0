package testserver

import (
	"fmt"
	"testing"
	"time"
)

// Patience is how long anything may take, on a machine that is busy with other tests, before it counts as stuck.
const Patience = 90 * time.Second

// Eventually repeats a look until it gives what is wanted, and ends the test if [Patience] runs out first.
// It looks less often as time goes on, to leave the machine to what it waits for.
func Eventually[T comparable](t testing.TB, what string, want T, look func() T) {
	t.Helper()
	began := time.Now()
	for got := look(); got != want; got = look() {
		if time.Since(began) > Patience {
			t.Fatalf("%s: got %.2000q, want %.2000q", what, fmt.Sprint(got), fmt.Sprint(want))
		}
		time.Sleep(10*time.Millisecond + time.Since(began)/50)
	}
}

// Until is [Eventually] for a condition.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	Eventually(t, what, true, holds)
}
