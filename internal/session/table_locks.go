package session

import (
	"context"
	"errors"
	"slices"
	"sync"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
)

// tableLocks keeps other transactions from writing a table while an open one has loosened its definition.
// They would see that at once, and a rollback could not mend their rows. Reads and jobs take no lock.
type tableLocks struct {
	mu    sync.Mutex
	holds map[catalog.ID][]*tableHold
}

// tableHold is a transaction's share in a table or, if it is alone, all of it.
type tableHold struct {
	table catalog.ID
	tx    *dyntable.Tx
	alone bool
	// released is made by the first to wait.
	released chan struct{}
}

// take waits for the holds that stand in the way of one. One that is alone keeps new writers out while the present ones finish.
func (l *tableLocks) take(ctx context.Context, hold *tableHold) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.await(ctx, hold, true); err != nil {
		return err
	}
	if l.holds[hold.table] = append(l.holds[hold.table], hold); !hold.alone {
		return nil
	}
	err := l.await(ctx, hold, false)
	if err != nil {
		l.remove(hold)
	}
	return err
}

// await gives up l.mu until no other transaction has the table alone, or a share in it.
func (l *tableLocks) await(ctx context.Context, hold *tableHold, alone bool) (err error) {
	for err == nil {
		holds := l.holds[hold.table]
		i := slices.IndexFunc(holds, func(other *tableHold) bool { return other.alone == alone && other.tx != hold.tx })
		if i < 0 {
			break
		}
		other := holds[i]
		if other.released == nil {
			other.released = make(chan struct{})
		}
		l.mu.Unlock()
		err = hold.tx.Await(ctx, other.tx, other.released)
		l.mu.Lock()
	}
	return err
}

func (l *tableLocks) remove(hold *tableHold) {
	l.holds[hold.table] = slices.DeleteFunc(l.holds[hold.table], func(other *tableHold) bool { return other == hold })
	if len(l.holds[hold.table]) == 0 {
		delete(l.holds, hold.table)
	}
	if hold.released != nil {
		close(hold.released)
	}
}

// holds reports whether the transaction has a share in a table or, with alone, all of it.
func (tx *transaction) holds(table catalog.ID, alone bool) bool {
	return slices.ContainsFunc(tx.locks, func(hold *tableHold) bool { return hold.table == table && (hold.alone || !alone) })
}

func (s *session) lockTable(ctx context.Context, table catalog.ID, alone bool) error {
	hold := &tableHold{table: table, tx: s.tx.data, alone: alone}
	err := s.tableLocks.take(ctx, hold)
	if err == nil {
		s.tx.locks = append(s.tx.locks, hold)
	}
	return err
}

// errRebind has a statement that has done nothing yet compiled and run again.
var errRebind = errors.New("the definitions have changed since the statement was bound")

// lockToWrite is called for each table that a statement writes, before it does anything else.
func (c *compiler) lockToWrite(ctx context.Context, table *catalog.Relation) error {
	if table.Temporary || c.tx.holds(table.ID, false) {
		return nil
	}
	err := c.lockTable(ctx, table.ID, false)
	if err == nil && c.binder.Catalog != c.catalog() {
		return errRebind
	}
	return err
}

func (s *session) unlockTables() {
	if len(s.tx.locks) == 0 {
		return
	}
	s.tableLocks.mu.Lock()
	defer s.tableLocks.mu.Unlock()
	for _, hold := range s.tx.locks {
		s.tableLocks.remove(hold)
	}
	s.tx.locks = nil
}
