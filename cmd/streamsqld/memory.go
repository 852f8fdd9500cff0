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
	// codeSize is about what the pages of the binary add to the memory that the collector knows of.
	codeSize = 48 << 20
)

// budgetMemory returns the engine's part of the memory that is requested, or of the default if that is 0.
// It has the collector keep the process within the whole, and short of what it
// may use, unless GOMEMLIMIT says otherwise.
func budgetMemory(requested int64) int64 {
	available := availableMemory()
	budget := cmp.Or(requested, available/2)
	budget -= min(codeSize, budget/4)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(min(max(budget, minLimit), available/10*9))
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
