// Package state is where operators and tables keep what they remember.
//
// There is one base type, [Map], from byte keys to byte values, held in arenas
// that the collector does not scan. It alone knows what is dirty, how to write
// a checkpoint and how to evict. [Lists], [Sorted] and [Timers] are built on it,
// and so inherit all three.
//
// Every key comes with a [Hash], whose top bits name one of [KeyGroups] key
// groups. A [Shard] is the maps of one worker, and holds a range of the groups;
// a checkpoint can be loaded into any number of shards.
//
// A shard and its maps belong to one goroutine at a time. Bytes that they return
// are lent until the next call that changes the same key. A failure to read
// evicted state panics with a guard.Abort, which the caller's runtime recovers.
package state
