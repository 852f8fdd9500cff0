package dyntable

import (
	"sync"
	"time"
)

// busyClock adds up the time in which a job works. It can be read in the middle
// of a step, so a job that is stuck in its sink shows as busy.
type busyClock struct {
	mu    sync.Mutex
	total time.Duration
	since time.Time
}

func (c *busyClock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Now()
}

func (c *busyClock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total, c.since = c.total+time.Since(c.since), time.Time{}
}

func (c *busyClock) read() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.since.IsZero() {
		return c.total
	}
	return c.total + time.Since(c.since)
}
