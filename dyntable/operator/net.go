package operator

import (
	"encoding/binary"

	"streamsql/changelog"
	"streamsql/dyntable/state"
)

// Net adds changes up, so that those which cancel are gone.
type Net struct {
	// weights has an entry for each row, in order of first arrival.
	weights *state.Map
	order   []state.ID
	out     *changelog.Batch
	row     []byte
}

// NewNet returns an empty sum of rows of the given types.
func NewNet(types []changelog.Type) *Net {
	return &Net{weights: state.NewScratchMap(), out: changelog.NewBatch(types)}
}

// Add adds a batch.
func (n *Net) Add(b *changelog.Batch) {
	for i, weight := range b.Weights {
		n.row = changelog.AppendRow(n.row[:0], b.Cols, i)
		n.AddRow(n.row, weight)
	}
}

// AddRow adds one stored row.
func (n *Net) AddRow(row []byte, weight int64) {
	id, added := n.weights.Add(state.HashOf(row), row, 8)
	if added {
		n.order = append(n.order, id)
	} else {
		weight += n.weight(id)
	}
	binary.LittleEndian.PutUint64(n.weights.Resize(id, 8), uint64(weight))
}

// Len returns the number of different rows that have been added.
func (n *Net) Len() int { return len(n.order) }

// Memory returns the bytes that the sum takes.
func (n *Net) Memory() int64 { return n.weights.Memory() + 4*int64(len(n.order)) }

func (n *Net) weight(id state.ID) int64 {
	return int64(binary.LittleEndian.Uint64(n.weights.Value(id)))
}

// Drain lends the sum to emit in batches, in order of first arrival, and empties it.
func (n *Net) Drain(emit func(*changelog.Batch) error) error {
	defer func() {
		n.weights.Reset()
		n.out.Reset()
		n.order = n.order[:0]
	}()
	for _, id := range n.order {
		weight := n.weight(id)
		if weight == 0 {
			continue
		}
		changelog.ReadRow(n.out.Cols, n.weights.Key(id))
		if n.out.EndRow(weight); n.out.Full() {
			if err := emit(n.out); err != nil {
				return err
			}
			n.out.Reset()
		}
	}
	if n.out.Len() == 0 {
		return nil
	}
	return emit(n.out)
}
