package dyntable

import (
	"streamsql/dyntable/epochlog"
	"streamsql/internal/sqlerr"
)

// maxUnread is how far a subscription may fall behind, not counting the change that it is at.
const maxUnread = 256 << 20

var errBacklog = sqlerr.New(sqlerr.ProgramLimitExceeded, "the subscription has fallen more than %d MB behind", maxUnread>>20).
	WithHint("Read its changes faster, or write them to a sink.")

// publish adds an entry to the relation's log, and wakes its readers. The caller holds e.mu.
func (r *relation) publish(change *epochlog.Entry) {
	r.log.Append(change)
	for _, j := range r.readers {
		if j.subscription != nil && j.failure == nil && r.log.Outruns(j.read(), maxUnread) {
			j.abandon(errBacklog)
		}
		j.rouse()
	}
	r.log.Trim(r.needs())
}

// needs returns what the relation's readers need of its log. The caller holds e.mu.
func (r *relation) needs() epochlog.Needs {
	n := epochlog.Needs{Live: r.log.Last, Subscribed: r.log.Last, Durable: r.log.Last}
	for _, j := range r.readers {
		switch {
		case !j.followsLogs():
		case j.subscription == nil:
			n.Live, n.Durable = min(n.Live, j.read()), min(n.Durable, max(j.saved, j.start))
		case j.failure == nil:
			n.Live, n.Subscribed = min(n.Live, j.read()), min(n.Subscribed, j.read())
		}
	}
	return n
}

// entries returns the first entries after one epoch and up to another.
func (e *Engine) entries(r *relation, after, upTo uint64) ([]*epochlog.Entry, error) {
	e.mu.Lock()
	tail, dropped, t := r.log.Between(after, upTo), r.log.Dropped, r.table
	e.mu.Unlock()
	if after >= dropped {
		return tail, nil
	}
	stored, err := epochlog.Read(e.db, r.id, t.Layout().Types, after, min(upTo, dropped))
	if len(stored) == 0 && err == nil {
		return tail, nil
	}
	return stored, err
}
