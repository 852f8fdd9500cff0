package ddl

import (
	"crypto/rand"

	"streamsql/dyntable"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/planner"
)

// chooseEngine gives a job that is to run on the Flink cluster its script.
func (d *draft) chooseEngine(job *catalog.Job, targets []planner.Target) error {
	remote := dyntable.OnFlink(job.Options)
	switch old := d.catalog.Jobs[job.ID]; {
	case old != nil && (remote || old.Remote != nil):
		return errMoved("CREATE OR REPLACE JOB with engine = 'flink'")
	case !remote:
		return nil
	case job.Temporary:
		return sqlerr.Unsupported("a job on a temporary object with engine = 'flink'").WithHint("Use tables and views that are not temporary.")
	}
	script, notices, err := planner.Flink(d.planning(), targets...)
	d.noticeAll(notices)
	d.script, job.Remote = script, &catalog.Remote{Token: rand.Text(), Script: script, Zone: d.Bind.Env.Zone.String()}
	return err
}

// errMoved refuses what would have to carry state to or from the cluster, or between two of its jobs.
func errMoved(what string) error {
	return sqlerr.Unsupported("%s", what).WithHint("Drop the job and create it again. It then reads its inputs from their start.")
}
