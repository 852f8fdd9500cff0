package testserver

import "syscall"

// signalWhenOrphaned ends a server whose test was killed before its cleanup.
func signalWhenOrphaned(attributes *syscall.SysProcAttr, signal syscall.Signal) {
	attributes.Pdeathsig = signal
}
