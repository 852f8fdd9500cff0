package dataflow

import (
	"runtime"
	"time"
)

// AwaitSoon waits for a channel that another worker is about to close. It keeps its core awake
// for a while, since waking one takes longer than a batch does, above all in a virtual machine.
func AwaitSoon(done <-chan struct{}) {
	const patience = 200 * time.Microsecond
	for start := time.Now(); time.Since(start) < patience; runtime.Gosched() {
		select {
		case <-done:
			return
		default:
		}
	}
	<-done
}
