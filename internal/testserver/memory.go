package testserver

import (
	"fmt"
	"os"
	"strings"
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
