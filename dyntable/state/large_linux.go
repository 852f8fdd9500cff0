package state

import "syscall"

// adviseHuge is only advice, so a refusal does not matter.
func adviseHuge(b []byte) { _ = syscall.Madvise(b, syscall.MADV_HUGEPAGE) }
