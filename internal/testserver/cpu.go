package testserver

import "time"

// CPU returns the processor time that a server which has ended used.
func (s *Server) CPU() time.Duration {
	state := s.process.command.ProcessState
	return state.UserTime() + state.SystemTime()
}
