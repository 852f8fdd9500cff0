package state

import (
	"cmp"
	"math/bits"
	"slices"
)

// sortTimers orders timers by time, and keeps the order of those of one time. It returns the
// result and the other of the two buffers. A radix sort takes a quarter of the time of comparing.
func sortTimers(timers, spare []youngTimer) (sorted, other []youngTimer) {
	const digitBits, worthCounting = 10, 128
	if len(timers) < worthCounting {
		slices.SortStableFunc(timers, func(a, b youngTimer) int { return cmp.Compare(a.time, b.time) })
		return timers, spare
	}
	least, most, inOrder, varying := timers[0].time, timers[0].time, true, int64(0)
	for _, y := range timers {
		inOrder = inOrder && y.time >= most
		least, most, varying = min(least, y.time), max(most, y.time), varying|(y.time^timers[0].time)
	}
	if inOrder {
		return timers, spare
	}
	spare = slices.Grow(spare[:0], len(timers))[:len(timers)]
	for shift := bits.TrailingZeros64(uint64(varying)); shift < bits.Len64(uint64(most-least)); shift += digitBits {
		var starts [1 << digitBits]int32
		for _, y := range timers {
			starts[uint64(y.time-least)>>shift%(1<<digitBits)]++
		}
		var total int32
		for digit, count := range &starts {
			starts[digit], total = total, total+count
		}
		for _, y := range timers {
			at := &starts[uint64(y.time-least)>>shift%(1<<digitBits)]
			spare[*at] = y
			*at++
		}
		timers, spare = spare, timers
	}
	return timers, spare
}
