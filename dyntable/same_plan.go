package dyntable

import (
	"bytes"
	"encoding/json"

	"streamsql/dyntable/plan"
	"streamsql/internal/catalog"
)

// SamePlan reports whether a job that is given the plan fresh, in catalog c, would run
// old, which may be nil or have come from [Engine.Plan].
func SamePlan(old, fresh *plan.Plan, c *catalog.Catalog) bool {
	stored := func(p *plan.Plan) []byte {
		p, err := withLookupInputs(p, c)
		if err != nil {
			return nil
		}
		text, _ := json.Marshal(p) // plain data
		return text
	}
	text := stored(fresh)
	return old != nil && text != nil && bytes.Equal(stored(old), text)
}
