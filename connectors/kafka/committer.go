package kafka

import (
	"context"
	"maps"
	"sync/atomic"
	"time"
)

// committer tells a consumer group how far a job has come, for those who watch its lag.
// Recovery never reads these offsets, so a failure is only logged.
type committer struct {
	*client
	group  string
	newest atomic.Pointer[offsets]
	due    signal

	sent    offsets
	failing bool
}

func (c *committer) offer(reached offsets) {
	c.newest.Store(&reached)
	c.due.send()
}

// run commits until ctx ends, and then once more.
func (c *committer) run(ctx context.Context) {
	const retryInterval, lastChance = time.Second, time.Second
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if c.failing {
			retry = time.After(retryInterval)
		}
		select {
		case <-c.due:
		case <-retry:
		case <-ctx.Done():
		}
		c.flush(ctx)
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
	defer cancel()
	c.flush(last)
}

func (c *committer) flush(ctx context.Context) {
	reached := c.newest.Load()
	if reached == nil || maps.Equal(*reached, c.sent) || ctx.Err() != nil {
		return
	}
	err := c.commit(ctx, c.group, *reached)
	if err == nil {
		c.sent = *reached
	} else if !c.failing && ctx.Err() == nil {
		c.table.Log.Warn("cannot commit offsets", "table", c.table.Name, "error", err)
	}
	c.failing = err != nil
}
