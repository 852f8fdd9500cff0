package pgcatalog

import (
	"slices"

	"streamsql/internal/catalog"
)

// lineageTable has a row for each way that rows flow: from a relation into a view or a
// job, and from a job into a table. A materialized view and its job are one object.
// A job reads both the plain views that it names and what they read.
func lineageTable() *table {
	return &table{id: 15009, name: "lineage", rows: lineageRows, columns: `source text, target text, source_id int8, target_id int8`}
}

func lineageRows(r *reading) {
	names := map[catalog.ID]string{}
	var edges [][2]catalog.ID
	for _, rel := range r.objects().relations {
		if names[rel.ID] = rel.Name; rel.Kind == catalog.LateRows {
			edges = append(edges, [2]catalog.ID{rel.Owner, rel.ID})
		}
		if rel.Query != nil {
			for _, use := range rel.DependsOn {
				edges = append(edges, [2]catalog.ID{use.ID, rel.ID})
			}
		}
	}
	for _, job := range catalog.InOrder(r.Names.Catalog.Jobs) {
		if r.job(job.ID) == nil || len(job.Targets) == 0 {
			continue
		}
		names[job.ID] = job.Name
		for _, use := range job.DependsOn {
			if !slices.Contains(job.Targets, use.ID) {
				edges = append(edges, [2]catalog.ID{use.ID, job.ID})
			}
		}
		for _, target := range job.Targets {
			edges = append(edges, [2]catalog.ID{job.ID, target})
		}
	}
	listed := map[[2]catalog.ID]bool{}
	for _, e := range edges {
		if source, target := names[e[0]], names[e[1]]; source != "" && target != "" && !listed[e] {
			listed[e] = true
			r.add(row{"source": source, "target": target, "source_id": number(e[0]), "target_id": number(e[1])})
		}
	}
}
