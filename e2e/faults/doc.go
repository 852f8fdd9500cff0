// Package faults tests the engine in the test's own process, where its disk and its outside systems
// can be made to fail: a seeded simulation, panics, a soak, savepoints, replacements and stored data.
package faults
