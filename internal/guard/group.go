package guard

import "golang.org/x/sync/errgroup"

// Group is an [errgroup.Group] in which a panic is an error.
type Group struct{ errgroup.Group }

// Go calls f on a goroutine of its own, as [Run] does.
func (g *Group) Go(f func() error) { g.Group.Go(func() error { return Run(f) }) }
