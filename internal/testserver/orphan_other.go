//go:build !linux

package testserver

import "syscall"

// signalWhenOrphaned does nothing: only Linux offers it.
func signalWhenOrphaned(*syscall.SysProcAttr, syscall.Signal) {}
