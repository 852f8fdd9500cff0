package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker, for a build that cannot ask Git.
var release string

// version is the release's tag or, between tags, the commit with its time. It ends in +dirty if the checkout had changes.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func versionLine() string {
	return fmt.Sprintf("streamsqld %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
