package faults

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// tally counts what the simulation has met: the faults that had an effect, by kind and file, and the rarer actions.
var tally = struct {
	sync.Mutex
	times map[string]int
}{times: map[string]int{}}

func count(event string, times int) {
	tally.Lock()
	defer tally.Unlock()
	tally.times[event] += times
}

func logTally(t *testing.T) {
	tally.Lock()
	defer tally.Unlock()
	for _, event := range slices.Sorted(maps.Keys(tally.times)) {
		t.Logf("met %s: %d", event, tally.times[event])
	}
}

var tallyLine = regexp.MustCompile(`(?m): met (.+): (\d+)$`)

// seedsPerProcess bounds the memory of a long run. A server that halts keeps its disk until its process ends.
const seedsPerProcess = 10

// runInProcesses runs the seeds some at a time, each time in a copy of this program.
func runInProcesses(t *testing.T) {
	for first, end := *firstSeed, *firstSeed+*seeds; first < end; first += seedsPerProcess {
		n := min(seedsPerProcess, end-first)
		output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSimulation$", "-test.v",
			fmt.Sprint("-first-seed=", first), fmt.Sprint("-seeds=", n), fmt.Sprint("-log=", *showLog)).CombinedOutput()
		if err != nil {
			t.Errorf("seeds %d to %d: %v\n%s", first, first+n-1, err, output)
			continue
		}
		for _, line := range tallyLine.FindAllStringSubmatch(string(output), -1) {
			times, _ := strconv.Atoi(line[2]) // They are digits.
			count(line[1], times)
		}
		t.Logf("seeds %d to %d pass", first, first+n-1)
	}
}
