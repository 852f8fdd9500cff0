package kafka

import (
	"context"
	"encoding/binary"
	"maps"

	"streamsql/internal/sqlerr"
)

// position is where reading resumes. The id tells a topic from a later one of its name.
type position struct {
	id     topicID
	offset int64
}

func (p position) encode() []byte { return binary.BigEndian.AppendUint64(p.id[:], uint64(p.offset)) }

func decodePosition(data []byte) (p position, ok bool) {
	if len(data) != len(p.id)+8 {
		return p, false
	}
	return position{topicID(data), int64(binary.BigEndian.Uint64(data[len(p.id):]))}, true
}

// span is what a job reads of a partition that existed when it was created. It is stored.
type span struct {
	ID    []byte
	Start int64
	// Stop is the first offset that is not read, or -1.
	Stop int64
}

// anchor has the spans by the names of their partitions.
type anchor map[string]span

// newAnchor works out the table's start and end, as they are now. Ends are those of the partitions.
func (c *client) newAnchor(ctx context.Context, found topics, ends offsets, upToNow bool) (anchor, error) {
	t, all := c.table, found.partitions()
	starts, err := c.offsetsAt(ctx, all, logStart)
	if err != nil {
		return nil, err
	}
	reset, from := offsetReset.Get(t.Options), t.startupMode()
	if from == latestOffset || from == atTimestamp || from == groupOffsets && reset == "latest" {
		starts = maps.Clone(ends)
	}
	chosen, err := c.resolve(ctx, startup, from, all, reset == "none")
	if err != nil {
		return nil, err
	}
	maps.Copy(starts, chosen)
	until := boundedMode.Get(t.Options)
	stops, err := c.resolve(ctx, ending, until, all, true)
	if err != nil {
		return nil, err
	}
	spans := anchor{}
	for _, p := range all {
		stop, stated := stops[p]
		switch {
		case until == unbounded && !upToNow:
			stop = -1
		case stop > ends[p] && until == specificOffsets:
			return nil, ending.offsets.Invalid("%s ends at offset %d, before %d", p, ends[p], stop)
		case !stated || stop > ends[p]:
			stop = ends[p]
		}
		spans[p.name()] = span{found[p.topic].id[:], starts[p], stop}
	}
	return spans, nil
}

// resolve returns the offsets that a mode gives to some of the partitions. If strict, a group must have them all.
func (c *client) resolve(ctx context.Context, b bound, m mode, all []partition, strict bool) (offsets, error) {
	t := c.table
	switch {
	case len(all) == 0:
	case m == atTimestamp:
		return c.offsetsAt(ctx, all, b.millis.Get(t.Options))
	case m == specificOffsets:
		given := offsets{}
		for number, offset := range b.offsets.Get(t.Options) {
			if int(number) >= len(all) {
				return nil, b.offsets.Invalid("topic %q has no partition %d", t.onlyTopic(), number)
			}
			given[all[number]] = offset
		}
		return given, nil
	case m == groupOffsets:
		committed, err := c.committed(ctx, groupID.Get(t.Options), all)
		for _, p := range all {
			if _, has := committed[p]; err == nil && !has && strict {
				return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "group %q has no offset for %s", groupID.Get(t.Options), p).
					WithHint("Commit one, or choose another '%s'.", b.mode.Key())
			}
		}
		return committed, err
	}
	return nil, nil
}
