package outside

import (
	"cmp"
	"context"
	"time"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
)

// Describe checks the options of an outside or replicated table, without any I/O.
func (o *Opener) Describe(r *catalog.Relation) (connectors.Traits, error) {
	t, err := o.Open(r, time.UTC)
	if err == nil && r.Replicated && (OnError.IsSet(r.Options) || changelogMode.IsSet(r.Options)) {
		err = sqlerr.Unsupported("'on_error' or 'changelog' on a replicated table").WithHint("It takes every row of the table in its database.")
	}
	return t.Traits, err
}

// Check reaches the system of an outside table, so that a wrong address or password shows at once.
func (o *Opener) Check(ctx context.Context, r *catalog.Relation) error {
	t, err := o.Open(r, time.UTC)
	checker, ok := t.Connector.(connectors.Checker)
	if err != nil || !ok {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, connectors.CheckTimeout)
	defer cancel()
	err = checker.Check(limited, t.Spec)
	return cmp.Or(ctx.Err(), t.Scrubber.Error(err))
}

// Infer returns the columns and the key that a table has in its system, or none if its connector cannot tell.
func (o *Opener) Infer(ctx context.Context, r *catalog.Relation) ([]changelog.Column, []int, error) {
	c, err := o.connector(connectorName.Get(r.Options))
	inferrer, ok := c.(connectors.Inferrer)
	if !ok {
		return nil, nil, err
	}
	t, err := o.Open(r, time.UTC)
	if err != nil {
		return nil, nil, err
	}
	limited, cancel := context.WithTimeout(ctx, connectors.CheckTimeout)
	defer cancel()
	columns, key, err := inferrer.Infer(limited, t.Spec)
	return columns, key, cmp.Or(ctx.Err(), t.Scrubber.Error(err))
}

// Replicates reports whether a table's connector has it stored here, as a copy of one in a database.
func (o *Opener) Replicates(r *catalog.Relation) bool {
	c, _ := o.connector(connectorName.Get(r.Options)) // Describe reports an unknown one.
	_, replicates := c.(connectors.Replicator)
	return replicates
}
