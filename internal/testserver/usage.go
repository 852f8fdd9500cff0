package testserver

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Memory returns the bytes that a running server has resident, and the most that it has had. Both are 0 without Linux's /proc.
func (s *Server) Memory() (resident, peak int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	for line := range strings.Lines(string(status)) {
		// Other lines do not match.
		_, _ = fmt.Sscanf(line, "VmRSS: %d", &resident)
		_, _ = fmt.Sscanf(line, "VmHWM: %d", &peak)
	}
	return resident << 10, peak << 10
}

// CPU returns the processor time that a server which has ended used.
func (s *Server) CPU() time.Duration {
	state := s.process.command.ProcessState
	return state.UserTime() + state.SystemTime()
}
