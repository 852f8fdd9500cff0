package dyntable

import (
	"context"
	"errors"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/dyntable/changes"
	"streamsql/dyntable/dataflow"
	"streamsql/dyntable/operator"
	"streamsql/dyntable/plan"
)

// sinkOutput is an open sink with a writer for each of its lanes.
type sinkOutput struct {
	connectors.Sink
	// index is its place among the plan's outputs.
	index   int
	writers []connectors.Writer
	// eager asks for a checkpoint after every step.
	eager bool
}

// openSink has a sink recover, and opens its writers.
func (r *run) openSink(ctx context.Context, s *sinkOutput, output plan.Output) (dataflow.Output, error) {
	if err := s.Recover(ctx, r.saved.Receipts[s.index]); err != nil || r.saved.Finished {
		return dataflow.Output{}, err
	}
	_, unordered := s.Sink.(connectors.Unordered)
	serial, maySerial := s.Sink.(connectors.Serial)
	lanes := 1
	if unordered || output.Mode == changelog.Append && !s.eager && (!maySerial || !serial.Serial()) {
		lanes = r.job.engine.config.Workers
	}
	for lane := range lanes {
		w, err := s.Writer(lane, r.saved.Sequence+1)
		if err != nil {
			return dataflow.Output{}, err
		}
		s.writers = append(s.writers, w)
	}
	return r.changesOutput(output, lanes == 1 && !unordered, unordered, func(lane int) changes.Writer { return changes.GuardDimensions(s.writers[lane]) }), nil
}

// changesOutput spells an output's changes for a sink or subscriber. Raw is as in [changes.Config].
func (r *run) changesOutput(output plan.Output, ordered, raw bool, writer func(lane int) changes.Writer) dataflow.Output {
	config := changes.Config{Node: r.job.Plan.Nodes[output.Node], Mode: output.Mode, Raw: raw, Written: &r.written, Spoilt: r.faults.Spoilt}
	return dataflow.Output{Ordered: ordered, New: func(lane int) (operator.Operator, error) { return config.New(writer(lane)), nil }}
}

// prepare ends the output for a checkpoint, and adds its receipts and its syncs to that.
func (s *sinkOutput) prepare(save *saving, final bool) error {
	for _, w := range s.writers {
		prepared, err := w.Prepare(save.Sequence, final)
		if err != nil {
			return err
		}
		if prepared.Receipt != nil {
			save.Receipts[s.index] = append(save.Receipts[s.index], prepared.Receipt)
		}
		if prepared.Sync != nil {
			save.syncs = append(save.syncs, prepared.Sync)
		}
		save.waiting = save.waiting || prepared.Waiting
	}
	return nil
}

func (s *sinkOutput) full() bool {
	return slices.ContainsFunc(s.writers, func(w connectors.Writer) bool {
		buffered, ok := w.(connectors.Buffered)
		return ok && buffered.Full()
	})
}

func (s *sinkOutput) close() (err error) {
	for _, w := range s.writers {
		err = errors.Join(err, w.Close())
	}
	return errors.Join(err, s.Close())
}
