package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// assumedMemory stands in where the system does not say what it has.
	assumedMemory = 2 << 30
	// minLimit is the least that the process needs to work at full speed.
	minLimit = 160 << 20
)

// budgetMemory returns the engine's budget, which is requested unless that is 0.
// It has the collector keep the process within that, and short of what it
// may use, unless GOMEMLIMIT says otherwise. A tenth is left for the pages of the
// binary, and for what is allocated while a collection runs.
func budgetMemory(requested int64) int64 {
	available := availableMemory()
	budget := cmp.Or(requested, available/2)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(min(max(budget/10*9, minLimit), available/10*9))
	}
	return budget
}

// availableMemory is the machine's memory, or the cgroup's limit if that is lower.
func availableMemory() int64 {
	available, err := memlimit.FromSystem()
	if err != nil {
		available = assumedMemory
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		available = min(available, limit)
	}
	return int64(available)
}
