package operator

import (
	"slices"

	"streamsql/changelog"
)

// EachCopy passes a batch to push in such parts that no row has a weight above 1.
func EachCopy(b *changelog.Batch, push func(*changelog.Batch) error) error {
	if !slices.ContainsFunc(b.Weights, func(weight int64) bool { return weight > 1 }) {
		return push(b)
	}
	single := changelog.NewBatch(b.Types())
	var rows []int32
	flush := func() error {
		single.Gather(b, rows)
		for i, weight := range single.Weights {
			single.Weights[i] = min(weight, 1)
		}
		rows = rows[:0]
		return push(single)
	}
	for i, weight := range b.Weights {
		for range max(weight, 1) {
			if len(rows) == changelog.BatchRows {
				if err := flush(); err != nil {
					return err
				}
			}
			rows = append(rows, int32(i))
		}
	}
	return flush()
}
