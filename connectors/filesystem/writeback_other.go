//go:build !linux

package filesystem

import "os"

func startWriteback(*os.File) {}
