package physical

import (
	"slices"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	"streamsql/dyntable/plan"
	"streamsql/internal/sqlerr"
	"streamsql/planner/logical"
)

// arrivalTime is the timing of PROCTIME().
var arrivalTime = timing{plan.ProcessingTime, timeColumn}

// newestFirst reports whether a top-N's order is the reverse of a time, in which the later of two tied rows comes first.
func newestFirst(t *logical.TopN, s stream) bool {
	if t.Ranking != plan.RowNumber || !s.appendOnly() || len(t.OrderBy) != 1 || !t.OrderBy[0].Descending {
		return false
	}
	return deduplicates(t, s) || s.column(t.OrderBy[0].Column).timing == arrivalTime
}

// deduplicates reports whether a top-N keeps the first or last row of each key, by one time column.
func deduplicates(t *logical.TopN, s stream) bool {
	return t.Ranking == plan.RowNumber && t.Offset == 0 && t.Last == 1 && s.appendOnly() &&
		len(t.OrderBy) == 1 && s.column(t.OrderBy[0].Column).role == timeColumn
}

func (b *Builder) topN(n *logical.Node) (stream, error) {
	t := n.TopN
	s, err := b.lower(n.Inputs[0])
	if err != nil {
		return stream{}, err
	}
	end, windowed := s.windowEnd(t.PartitionBy)
	if windowed = windowed && b.Continuous && s.appendOnly(); windowed {
		if s, err = b.closing("a window top-N", n.Inputs[0], s, end); err != nil {
			return stream{}, err
		}
	}
	s = b.narrow(s)
	node := &plan.TopN{
		PartitionBy: s.positions(t.PartitionBy), OrderBy: s.order(t.OrderBy), Ranking: t.Ranking, Offset: t.Offset, Last: t.Last,
		WithRank: t.Rank != nil, LatestWins: newestFirst(t, s),
	}
	out := s
	switch {
	case !b.Continuous:
		out.updatedBy = ""
	case windowed && !clausesBelow(n.Inputs[0]).Trigger.OnUpdate:
		node.Close = &plan.Close{End: s.position(end.ID), Clock: end.clock}
		out = s.windowed(s.column(end.ID).class)
	case node.LatestWins && deduplicates(t, s):
		out = s.updating("keep-last deduplication")
	case deduplicates(t, s):
		node.First = new(b.time(s, t.OrderBy[0].Column))
		out = s.keepingTime(t.OrderBy[0].Column)
	default:
		out = s.untimed().updating("top-N (a LIMIT, DISTINCT ON or filter on a rank)")
	}
	var rank []column
	if t.Rank != nil {
		rank = append(rank, b.newColumn(*t.Rank))
	}
	if t.Ranking == plan.RowNumber && (t.Rank != nil || t.Last-t.Offset == 1) {
		out.keys = nil
		out = out.withKeys(classesOf(append(s.pick(t.PartitionBy), rank...))).withKeys(s.keys...)
	}
	return b.extend(&plan.Node{TopN: node}, out, rank...), nil
}

// keepingTime is for the output of an operator that holds each row until one of its times is reached.
func (s stream) keepingTime(id logical.ID) stream {
	return s.each(func(c *column) {
		if c.ID != id {
			c.timing = timing{}
		}
	})
}

func (b *Builder) over(s stream, o *logical.Over) stream {
	s = b.narrow(s)
	node := &plan.Over{PartitionBy: s.positions(o.PartitionBy), OrderBy: s.order(o.OrderBy)}
	var added []column
	var numbered [][]class
	// Rows that are taken in together have one processing time, but a running total still grows row by row.
	byArrival := len(o.OrderBy) == 1 && s.column(o.OrderBy[0].Column).timing == arrivalTime
	for i, call := range o.Calls {
		node.Calls, added = append(node.Calls, logical.CloneOverCall(call.Call)), append(added, b.newColumn(call.Column))
		s.placing().OverCall(&node.Calls[i])
		if frame := &node.Calls[i].Frame; byArrival && frame.Unit == "range" && frame.Start.Unbounded && frame.End == (plan.Bound{}) {
			frame.Unit = "rows"
		}
		if call.Call.Name == string(plan.RowNumber) {
			numbered = append(numbered, classesOf(append(s.pick(o.PartitionBy), added[i])))
		}
	}
	switch {
	case !b.Continuous:
		s.updatedBy = ""
	case b.ordersByTime(s, o.OrderBy) && !slices.ContainsFunc(node.Calls, looksAhead):
		node.Time = new(b.time(s, o.OrderBy[0].Column))
		s = s.keepingTime(o.OrderBy[0].Column)
	default:
		s = s.untimed().updating("the window function " + o.Calls[0].Call.Name)
	}
	return b.extend(&plan.Node{Over: node}, s.withKeys(numbered...), added...)
}

func (b *Builder) ordersByTime(s stream, order []changelog.SortKey) bool {
	return s.appendOnly() && len(order) > 0 && !order[0].Descending && b.clock(s.column(order[0].Column)) != plan.NoClock
}

// looksAhead reports whether a row's result may depend on rows that sort after it.
func looksAhead(call plan.OverCall) bool {
	switch call.Name {
	case "row_number", "rank", "dense_rank", "lag":
		return false
	case "lead", "ntile", "percent_rank", "cume_dist":
		return true
	}
	end := call.Frame.End
	return end.Unbounded || end.Offset > 0 || end.Value != nil && end.Following
}

func (b *Builder) match(s stream, m *logical.Match) (stream, error) {
	order := m.Spec.OrderBy
	if !b.Continuous {
		s = b.settle(b.narrow(s))
	}
	s, err := b.arrivals("MATCH_RECOGNIZE", s)
	if err != nil {
		return stream{}, err
	}
	if len(order) == 0 || b.Continuous && !b.ordersByTime(s, order) {
		return stream{}, sqlerr.Unsupported("MATCH_RECOGNIZE that is not ordered by time").
			WithHint("Begin its ORDER BY with a column that has a watermark, or with PROCTIME(), ascending.")
	}
	s = b.narrow(s)
	node := logical.CloneMatch(m.Spec)
	s.placing().Match(&node)
	node.Time = b.time(s, order[0].Column)

	out := stream{columns: s.columns}
	if !node.AllRows {
		out.columns = s.pick(m.Spec.PartitionBy)
	}
	measures := b.newColumns(m.Columns)
	for i, e := range node.Measures {
		if !node.AllRows && e.Op == expr.OpColumn && isMatchTime(node.Reads[e.Index], node.Time) {
			measures[i].timing = s.column(order[0].Column).timing
		}
	}
	return b.emit(&plan.Node{Match: &node}, out.untimed().with(measures...), s), nil
}

// isMatchTime reports whether a read is MATCH_ROWTIME(): the time of a match's last row.
func isMatchTime(read plan.MatchRead, time plan.Time) bool {
	return read.Function == "last" && len(read.Variables) == 0 && read.Column == time.Column && read.Offset == 0 && read.Shift == 0
}
