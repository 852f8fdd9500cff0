package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// timeSpan is the times from start up to end.
type timeSpan struct{ start, end int64 }

func (s timeSpan) String() string { return rowOf(stampOf(s.start), stampOf(s.end)) }

// closedAt reports whether a watermark has reached the last millisecond.
func (s timeSpan) closedAt(mark int64) bool { return s.end-1 <= mark }

// fixedWindows is a tumbling, hopping or cumulating window.
type fixedWindows struct {
	kind                string
	slide, size, offset int64
}

func (tr *timeTrial) fixedWindows(kind string) fixedWindows {
	w := fixedWindows{kind: kind, slide: 3 + tr.Int64N(12), size: 2 + tr.Int64N(30), offset: tr.Int64N(2) * (tr.Int64N(60) - 30)}
	switch kind {
	case "TUMBLE":
		w.slide = w.size
	case "CUMULATE":
		w.size = w.slide * (1 + tr.Int64N(4))
	}
	return w
}

func (tr *timeTrial) anyWindows() fixedWindows {
	return tr.fixedWindows(oneOf(tr, "TUMBLE", "HOP", "CUMULATE"))
}

func (w fixedWindows) over(table, column string) string {
	sizes := millis(w.size)
	if w.kind != "TUMBLE" {
		sizes = millis(w.slide) + ", " + sizes
	}
	return fmt.Sprintf("%s(TABLE %s, DESCRIPTOR(%s), %s, %s)", w.kind, table, column, sizes, millis(w.offset))
}

func (w fixedWindows) of(ts int64) (spans []timeSpan) {
	for start := ts - w.size + 1; start <= ts; start++ {
		if w.kind != "CUMULATE" && (start-w.offset)%w.slide == 0 {
			spans = append(spans, timeSpan{start, start + w.size})
		}
		if w.kind == "CUMULATE" && (start-w.offset)%w.size == 0 {
			for end := start + w.size; end > ts; end -= w.slide {
				spans = append(spans, timeSpan{start, end})
			}
		}
	}
	return spans
}

// windowKey names the rows of one key in one window.
type windowKey struct {
	timeSpan
	k int
}

// gather returns the rows that came in time for each window, and the ids of those that missed any.
func (w fixedWindows) gather(rows []tick, lateness int64) (groups map[windowKey][]tick, missed []string) {
	groups, missed = map[windowKey][]tick{}, []string{}
	for _, row := range rows {
		late := false
		for _, span := range w.of(row.ts) {
			if key := (windowKey{span, row.k}); span.closedAt(row.mark - lateness) {
				late = true
			} else {
				groups[key] = append(groups[key], row)
			}
		}
		if late {
			missed = append(missed, strconv.Itoa(row.id))
		}
	}
	return groups, missed
}

// closed is gather without the windows that are still open.
func (w fixedWindows) closed(in ticks) (groups map[windowKey][]tick, late int) {
	groups, missed := w.gather(in.rows, 0)
	maps.DeleteFunc(groups, func(key windowKey, _ []tick) bool { return !key.closedAt(in.last) })
	return groups, len(missed)
}

// firing is the aggregates of a query and the clauses that end it.
type firing struct {
	distinct, onUpdate, when, discarding bool
	everyRows, keepRows                  int
	keepTime, lateness                   int64
}

func (tr *timeTrial) firing() (f firing) {
	f.distinct, f.lateness = tr.IntN(3) == 0, tr.Int64N(2)*tr.Int64N(30)
	switch tr.IntN(4) {
	case 0:
		f.onUpdate = true
	case 1:
		f.everyRows = 1 + tr.IntN(4)
	case 2:
		f.when = true
	}
	f.discarding = tr.mayDiscard()
	switch tr.IntN(5) {
	case 0:
		f.keepRows = 1 + tr.IntN(3)
	case 1:
		f.keepTime = 1 + tr.Int64N(8)
	}
	return f
}

func (tr *timeTrial) mayDiscard() bool { return tr.IntN(3) == 0 && tr.feeding != plainQuery }

func (f firing) calls() string {
	if f.distinct {
		return "count(*) AS c, sum(n * 2) AS s, min(id) AS m, count(DISTINCT n) AS d"
	}
	return "count(*) AS c, sum(n * 2) AS s, min(id) AS m"
}

func (f firing) clauses() (sql string) {
	switch {
	case f.onUpdate:
		sql = " EMIT ON UPDATE"
	case f.everyRows > 0:
		sql = fmt.Sprintf(" EMIT EVERY %d ROWS", f.everyRows)
	case f.when:
		sql = " EMIT WHEN (n > 7)"
	case f.discarding:
		sql = " EMIT ON WINDOW CLOSE"
	}
	if f.discarding {
		sql += " DISCARDING"
	}
	if f.keepRows > 0 {
		sql += fmt.Sprintf(" EVICT KEEP LAST %d ROWS", f.keepRows)
	} else if f.keepTime > 0 {
		sql += " EVICT KEEP LAST " + millis(f.keepTime)
	}
	if f.lateness > 0 {
		sql += " ALLOW LATENESS " + millis(f.lateness)
	}
	return sql
}

func byTime(rows []tick) []tick {
	return slices.SortedFunc(slices.Values(rows), func(a, b tick) int { return cmp.Or(cmp.Compare(a.ts, b.ts), a.id-b.id) })
}

func (f firing) values(rows []tick) string {
	if rows = byTime(rows); f.keepRows > 0 {
		rows = rows[max(len(rows)-f.keepRows, 0):]
	}
	for f.keepTime > 0 && rows[0].ts <= rows[len(rows)-1].ts-f.keepTime {
		rows = rows[1:]
	}
	sum, least, seen := 0, rows[0].id, map[int]bool{}
	for _, row := range rows {
		sum, least, seen[row.n] = sum+2*row.n, min(least, row.id), true
	}
	if f.distinct {
		return rowOf(len(rows), sum, least, len(seen))
	}
	return rowOf(len(rows), sum, least)
}

// pane is one group, with the results that it shows.
type pane struct {
	firing
	label   string
	rows    []tick
	pending int
	closed  bool
	shown   []string
}

func (p *pane) add(row tick) {
	p.rows = append(p.rows, row)
	if p.pending++; p.closed || p.onUpdate || p.everyRows > 0 && p.pending >= p.everyRows || p.when && row.n > 7 {
		p.fire()
	}
}

func (p *pane) fire() {
	switch {
	case p.pending == 0:
	case p.discarding:
		p.shown, p.rows = append(p.shown, rowOf(p.label, p.values(p.rows))), nil
	default:
		p.shown = []string{rowOf(p.label, p.values(p.rows))}
	}
	p.pending = 0
}

func (p *pane) closeIf(due bool) {
	if due && !p.closed {
		p.closed = true
		p.fire()
	}
}

func (tr *timeTrial) windowCases() (cases []timeCase) {
	for _, kind := range []string{"TUMBLE", "HOP", "CUMULATE"} {
		cases = append(cases, tr.windowCase(tr.fixedWindows(kind), firing{}), tr.windowCase(tr.fixedWindows(kind), tr.firing()))
	}
	return append(cases, tr.cascadeCase(), tr.unionCase(), tr.countCase(), tr.countCase(), tr.globalCase())
}

func ticksWhere(rows []tick, keep func(tick) bool) []tick {
	return slices.DeleteFunc(slices.Clone(rows), func(row tick) bool { return !keep(row) })
}

func (f firing) windowRows(w fixedWindows, in ticks) (rows, missed []string) {
	groups, missed := w.gather(in.rows, f.lateness)
	for key, members := range groups {
		p := pane{firing: f, label: rowOf(key.timeSpan, key.k)}
		for _, row := range members {
			p.closeIf(key.closedAt(row.mark))
			p.add(row)
		}
		p.closeIf(key.closedAt(in.last))
		rows = append(rows, p.shown...)
	}
	return rows, missed
}

// grouped returns a query that groups what it reads by window and key.
func (f firing) grouped(from string) string {
	return fmt.Sprintf("SELECT window_start, window_end, k, %s FROM %s GROUP BY window_start, window_end, k%s", f.calls(), from, f.clauses())
}

func (tr *timeTrial) windowCase(w fixedWindows, f firing) timeCase {
	from, in := w.over("e", "ts"), tr.all
	if tr.IntN(3) == 0 {
		from, in.rows = from+" WHERE n > 2", ticksWhere(in.rows, func(row tick) bool { return row.n > 2 })
	}
	rows, missed := f.windowRows(w, in)
	return timeCase{sql: f.grouped(from), rows: rows, late: len(missed), missed: oneOf(tr, missed, nil)}
}

// windowOver puts a window on a query, whose rows the model gives as in.
func (tr *timeTrial) windowOver(query string, in ticks, late int) timeCase {
	w := tr.anyWindows()
	rows, missed := firing{}.windowRows(w, in)
	return timeCase{sql: "WITH q AS (" + query + ") " + firing{}.grouped(w.over("q", "ts")), rows: rows, late: late + len(missed)}
}

func (tr *timeTrial) cascadeCase() timeCase {
	w, results := tr.anyWindows(), ticks{last: tr.all.last}
	groups, late := w.closed(tr.all)
	for key, rows := range groups {
		results.rows = append(results.rows, tick{id: rows[0].id, k: key.k % 2, n: len(rows), ts: key.end - 1, mark: noMark})
	}
	return tr.windowOver("SELECT window_time AS ts, k % 2 AS k, min(id) AS id, count(*) AS n FROM "+w.over("e", "ts")+
		" AS w GROUP BY window_start, window_end, window_time, w.k", results, late)
}

// twoInputs returns two tables and their rows: l and r, or both sides of e.
func (tr *timeTrial) twoInputs() (with, left, right string, in ticks) {
	if tr.IntN(2) == 0 || tr.feeding == throughView {
		return "", "l", "r", tr.sides
	}
	return "WITH el AS (SELECT * FROM e WHERE side = 0), er AS (SELECT * FROM e WHERE side = 1) ", "el", "er", tr.all
}

func (tr *timeTrial) unionCase() timeCase {
	with, left, right, in := tr.twoInputs()
	return tr.windowOver(fmt.Sprintf("%sSELECT * FROM %s UNION ALL SELECT * FROM %s", with, left, right), in, 0)
}
