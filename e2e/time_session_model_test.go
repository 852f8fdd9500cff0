package e2e

import (
	"fmt"
	"slices"
	"strconv"
)

// visit is a session of the model.
type visit struct {
	timeSpan
	pane
}

// visits returns the sessions of a stream in the end, and the ids of its late rows.
func (f firing) visits(in ticks, gap int64) (all []*visit, missed []string) {
	live, missed := map[int][]*visit{}, []string{}
	for _, row := range in.rows {
		own := timeSpan{row.ts, row.ts + gap}
		merged, parts, apart := &visit{timeSpan: own, pane: pane{firing: f}}, 0, []*visit(nil)
		for _, v := range live[row.k] {
			switch v.closeIf(v.closedAt(row.mark)); {
			case v.closedAt(row.mark - f.lateness):
				all = append(all, v)
			case v.end < own.start || v.start > own.end:
				apart = append(apart, v)
			default:
				merged.timeSpan = timeSpan{min(merged.start, v.start), max(merged.end, v.end)}
				merged.rows, merged.shown = append(merged.rows, v.rows...), append(merged.shown, v.shown...)
				merged.pending, merged.closed, parts = merged.pending+v.pending, merged.closed || v.closed, parts+1
			}
		}
		if live[row.k] = apart; parts == 0 && own.closedAt(row.mark-f.lateness) {
			missed = append(missed, strconv.Itoa(row.id))
			continue
		}
		merged.label, merged.closed = rowOf(merged.timeSpan, row.k), merged.closed || merged.closedAt(row.mark)
		// One result replaces those of the sessions that a row joins.
		if merged.add(row); parts > 1 && len(merged.shown) > 0 && !f.discarding {
			merged.fire()
		}
		live[row.k] = append(apart, merged)
	}
	for _, visits := range live {
		for _, v := range visits {
			v.closeIf(v.closedAt(in.last))
			all = append(all, v)
		}
	}
	return all, missed
}

func (tr *timeTrial) sessionCases() (cases []timeCase) {
	for _, f := range []firing{{distinct: tr.IntN(2) == 0}, tr.firing(), tr.firing(), tr.firing()} {
		gap := 1 + tr.Int64N(15)
		visits, missed := f.visits(tr.all, gap)
		c := timeCase{sql: f.grouped("SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), " + millis(gap) + ")"), late: len(missed), missed: oneOf(tr, missed, nil)}
		for _, v := range visits {
			c.rows = append(c.rows, v.shown...)
		}
		cases = append(cases, c)
	}
	return append(cases, tr.dividedSessionCase())
}

// dividedSessionCase groups sessions by a further key.
func (tr *timeTrial) dividedSessionCase() timeCase {
	f, gap := tr.firing(), 1+tr.Int64N(6)
	f.everyRows, f.when, f.discarding = 0, false, false
	visits, missed := f.visits(tr.all, gap)
	c := timeCase{late: len(missed), sql: fmt.Sprintf("SELECT window_start, window_end, k, n %% 2, %s FROM SESSION(TABLE e PARTITION BY k, DESCRIPTOR(ts), %s) "+
		"GROUP BY 1, 2, 3, 4%s", f.calls(), millis(gap), f.clauses())}
	for _, v := range visits {
		for part := range 2 {
			if rows := ticksWhere(v.rows, func(row tick) bool { return row.n%2 == part }); len(v.shown) > 0 && len(rows) > 0 {
				c.rows = append(c.rows, rowOf(v.label, part, f.values(rows)))
			}
		}
	}
	return c
}

// countCase groups count windows by their partition, and perhaps by a further key.
func (tr *timeTrial) countCase() timeCase {
	f, size, slide, parts, least := tr.firing(), 1+tr.IntN(6), 1+tr.IntN(6), 1+tr.IntN(2), oneOf(tr, 0, 3)
	f.lateness, f.keepTime = 0, 0
	keys := []string{"k, window_id", "k, window_id, n % 2"}[parts-1]
	c := timeCase{sql: fmt.Sprintf("SELECT %s, %s FROM COUNT_HOP(TABLE e PARTITION BY k, %d, %d) %s GROUP BY %[1]s%[6]s",
		keys, f.calls(), slide, size, map[int]string{3: "WHERE n >= 3"}[least], f.clauses())}
	for k, rows := range byKey(tr.all.rows) {
		for id := 0; id*slide < len(rows); id++ {
			window := rows[id*slide : min(id*slide+size, len(rows))]
			for part := range parts {
				p := pane{firing: f, label: []string{rowOf(k, id), rowOf(k, id, part)}[parts-1]}
				for _, row := range ticksWhere(window, func(row tick) bool { return row.n%parts == part && row.n >= least }) {
					row.ts = 0 // The newest rows are the last to arrive.
					p.add(row)
				}
				p.closeIf(len(window) == size || tr.all.last == endMark)
				c.rows = append(c.rows, p.shown...)
			}
		}
	}
	return c
}

func byKey(rows []tick) map[int][]tick {
	groups := map[int][]tick{}
	for _, row := range rows {
		groups[row.k] = append(groups[row.k], row)
	}
	return groups
}

func (tr *timeTrial) globalCase() timeCase {
	f := firing{everyRows: 2 + len(tr.all.rows)/100, discarding: tr.mayDiscard(), distinct: tr.IntN(2) == 0, keepRows: tr.IntN(4)}
	c := timeCase{sql: "SELECT k, " + f.calls() + " FROM e GROUP BY k" + f.clauses()}
	for k, rows := range byKey(tr.all.rows) {
		p := pane{firing: f, label: rowOf(k)}
		for _, row := range rows {
			row.ts = 0
			p.add(row)
		}
		p.closeIf(tr.all.last == endMark)
		c.rows = append(c.rows, p.shown...)
	}
	return c
}

func (tr *timeTrial) rankCases() []timeCase {
	const ranked = "SELECT window_start, window_end, id, rn FROM (SELECT *, ROW_NUMBER() OVER " +
		"(PARTITION BY window_start, window_end, k ORDER BY %s) AS rn FROM %s) WHERE rn <= %d"
	rank := func(order string, most int, sort func([]tick) []tick) timeCase {
		w := tr.anyWindows()
		groups, late := w.closed(tr.all)
		c := timeCase{sql: fmt.Sprintf(ranked, order, w.over("e", "ts"), most), late: late}
		for key, rows := range groups {
			for i, row := range sort(rows)[:min(most, len(rows))] {
				c.rows = append(c.rows, rowOf(key.timeSpan, row.id, i+1))
			}
		}
		return c
	}
	return []timeCase{
		rank("n DESC, id", 1+tr.IntN(3), func(rows []tick) []tick {
			return slices.SortedStableFunc(slices.Values(rows), func(a, b tick) int { return b.n - a.n })
		}),
		rank("ts", 1, byTime),
		rank("ts DESC", 1, func(rows []tick) []tick { return byTime(rows)[len(rows)-1:] }),
	}
}
