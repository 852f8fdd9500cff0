package planner

import (
	"streamsql/planner/flinksql"
	"streamsql/planner/logical"
)

// Flink writes a job that [Continuous] accepts as a script for a Flink cluster. See [flinksql.Generate].
func Flink(c *Context, targets ...Target) (script, notices []string, err error) {
	queries := make([]*logical.Query, len(targets))
	for i, t := range targets {
		queries[i] = t.Query
	}
	in, err := c.inputs(true, queries...)
	if err != nil {
		return nil, nil, err
	}
	inserts := make([]flinksql.Insert, len(targets))
	for i, t := range targets {
		inserts[i].Table = c.Relation(t.ID)
		if inserts[i].Program, err = in.rewrite(t.Query); err != nil {
			return nil, nil, err
		}
	}
	return flinksql.Generate(flinksql.Inputs{Relations: in.Relations, Traits: in.Traits}, c.Env.Zone, inserts...)
}
