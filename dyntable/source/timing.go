package source

import (
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/plan"
	"streamsql/dyntable/state"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
)

var (
	idleTimeout = option.Duration("scan.watermark.idle-timeout",
		"How long a partition with nothing to read holds the watermark back while others move. 0 is for ever.").Default("1 min")
	maxLead = option.Duration("scan.watermark.max-lead",
		"How far ahead of the clock a row may be and still move the watermark. Unset, it is 15 minutes, and 14 hours more for a `TIMESTAMP`.")
	advanceWhenIdle = option.Bool("scan.watermark.advance-when-idle",
		"Whether the watermark follows the clock once the table has been quiet for the idle timeout.").Default("false")

	// WatermarkOptions are those of a table that [TimingOf] reads.
	WatermarkOptions = option.Set{
		idleTimeout, maxLead, advanceWhenIdle,
		option.NoEffect("scan.watermark.emit.strategy"), option.NoEffect("scan.watermark.alignment.#"),
	}
)

// TimingOf returns how the watermark of a scan behaves.
func TimingOf(r *catalog.Relation, scan *plan.Scan, bounded bool, zone *time.Location) Timing {
	timing := Timing{IdleTimeout: idleTimeout.Get(r.Options).Microseconds(), MaxLead: state.Never, AdvanceAfter: state.Never}
	if bounded || scan.EventTime == nil {
		return timing
	}
	if timing.Ingested = r.Watermark == nil && (r.AppendOnly || r.Kind == catalog.OutsideTable); timing.Ingested {
		timing.AdvanceAfter = 0
	} else if advanceWhenIdle.Get(r.Options) {
		timing.AdvanceAfter = timing.IdleTimeout
	}
	lead, zoned := 15*time.Minute, scan.EventTime.Type.Kind == changelog.TimestampTZ
	switch set := maxLead.IsSet(r.Options); {
	case set && zoned:
		lead = maxLead.Get(r.Options)
	case set:
		lead = maxLead.Get(r.Options) + time.Duration(datetime.Offset(time.Now().UnixMicro(), zone))*time.Second
	case !zoned:
		lead += 14 * time.Hour
	}
	timing.MaxLead = lead.Microseconds()
	return timing
}
