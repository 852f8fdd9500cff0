package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is what Go read from Git: the tag or, between tags, the commit with its time.
// It ends in +dirty if the checkout had changes, and is "(devel)" if there was no checkout.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}

func versionLine() string {
	return fmt.Sprintf("streamsqld %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
