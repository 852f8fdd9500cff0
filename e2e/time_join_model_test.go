package e2e

import (
	"fmt"
	"slices"
)

// joinKind says which rows a join gives besides its pairs.
type joinKind struct {
	name string
	// lonely says for each side that a row without a match is given; for EXISTS, one with a match.
	lonely [2]bool
}

var joinKinds = []joinKind{
	{"JOIN", [2]bool{}}, {"LEFT JOIN", [2]bool{true, false}}, {"RIGHT JOIN", [2]bool{false, true}}, {"FULL JOIN", [2]bool{true, true}},
	{"EXISTS", [2]bool{true, false}}, {"NOT EXISTS", [2]bool{true, false}},
}

func (j joinKind) givesPairs() bool { return j.name != "EXISTS" && j.name != "NOT EXISTS" }

func (j joinKind) sql(left, right, condition string) string {
	if j.givesPairs() {
		return fmt.Sprintf("SELECT a.id AS x, b.id AS y FROM %s a %s %s b ON %s", left, j.name, right, condition)
	}
	return fmt.Sprintf("SELECT a.id AS x, NULL::int AS y FROM %s a WHERE %s (SELECT FROM %s b WHERE %s)", left, j.name, right, condition)
}

// alone returns what a row gives once it can have no more matches.
func (j joinKind) alone(row tick, matched bool) []string {
	if !j.lonely[row.side] || matched != (j.name == "EXISTS") {
		return nil
	}
	return []string{[]string{rowOf(row.id, "NULL"), rowOf("NULL", row.id)}[row.side]}
}

// tickPair is a left and a right row.
type tickPair [2]tick

func pairOf(a, b tick) (p tickPair) {
	p[a.side], p[b.side] = a, b
	return p
}

// pairCondition is what a join asks of a pair besides its key and time.
const pairCondition = "a.k = b.k AND a.n <> b.n"

func (p tickPair) matches() bool { return p[0].k == p[1].k && p[0].n != p[1].n }

func (j joinKind) pair(p tickPair) []string {
	if !j.givesPairs() {
		return nil
	}
	return []string{rowOf(p[0].id, p[1].id)}
}

func (tr *timeTrial) joinCases() (cases []timeCase) {
	for range 3 {
		cases = append(cases, tr.intervalCase(oneOf(tr, joinKinds...), false), tr.windowJoinCase(oneOf(tr, joinKinds...)))
	}
	return append(cases, tr.intervalCase(oneOf(tr, joinKinds[:2]...), true), tr.temporalCase(false), tr.temporalCase(true))
}

// intervalCase joins rows whose times are near, and if windowed puts a window on the left time.
func (tr *timeTrial) intervalCase(kind joinKind, windowed bool) timeCase {
	with, left, right, in := tr.twoInputs()
	low := tr.Int64N(30) - 20
	high := low + tr.Int64N(25)
	condition := fmt.Sprintf("%s AND b.ts BETWEEN a.ts + %s AND a.ts + %s", pairCondition, millis(low), millis(high))
	c := timeCase{sql: with + kind.sql(left, right, condition)}
	// A row is kept until the watermark has passed the last time that could match it.
	expired := func(row tick, mark int64) bool { return row.ts+[]int64{high, -low}[row.side] < mark }
	lag := max(high, -low, 0) + 1
	matched, out := map[int]bool{}, ticks{last: in.last - lag}
	var kept []tick
	for _, row := range in.rows {
		kept = slices.DeleteFunc(kept, func(old tick) bool { return expired(old, row.mark) })
		for _, old := range kept {
			if p := pairOf(old, row); old.side != row.side && p.matches() && p[1].ts-p[0].ts >= low && p[1].ts-p[0].ts <= high {
				matched[old.id], matched[row.id], c.rows = true, true, append(c.rows, kind.pair(p)...)
				p[0].mark = row.mark - lag
				out.rows = append(out.rows, p[0])
			}
		}
		if kept = append(kept, row); expired(row, row.mark) && row.ts < row.mark {
			c.late++
		}
	}
	for _, row := range in.rows {
		if alone := kind.alone(row, matched[row.id]); alone != nil && expired(row, in.last) {
			row.mark -= lag
			c.rows, out.rows = append(c.rows, alone...), append(out.rows, row)
		}
	}
	if windowed {
		return tr.windowOver(fmt.Sprintf("%sSELECT a.* FROM %s a %s %s b ON %s", with, left, kind.name, right, condition), out, c.late)
	}
	return c
}

func (tr *timeTrial) windowJoinCase(kind joinKind) timeCase {
	with, left, right, in := tr.twoInputs()
	if w := [2]int64{noMark, noMark}; with == "" && tr.feeding != plainQuery {
		// Each side's window judges its rows by the watermark of its own table.
		in.rows = slices.Clone(in.rows)
		for i, row := range in.rows {
			in.rows[i].mark, w[row.side] = w[row.side], max(w[row.side], row.ts-tr.delay)
		}
	}
	w := tr.anyWindows()
	groups, late := w.closed(in)
	side := func(table string) string { return "(SELECT * FROM " + w.over(table, "ts") + ")" }
	c := timeCase{sql: with + kind.sql(side(left), side(right), pairCondition+" AND a.window_start = b.window_start AND a.window_end = b.window_end"), late: late}
	for _, rows := range groups {
		for _, row := range rows {
			partners := ticksWhere(rows, func(other tick) bool { return other.side != row.side && pairOf(row, other).matches() })
			for _, other := range partners {
				if row.side == 0 {
					c.rows = append(c.rows, kind.pair(pairOf(row, other))...)
				}
			}
			c.rows = append(c.rows, kind.alone(row, len(partners) > 0)...)
		}
	}
	return c
}

// temporalCase joins each left row to the last right row of its key at its time, and if windowed puts a window on that.
func (tr *timeTrial) temporalCase(windowed bool) timeCase {
	with, left, right, in := tr.twoInputs()
	if with == "" {
		with = "WITH "
	} else {
		with += ", "
	}
	kind := oneOf(tr, joinKinds[:2]...)
	with += "latest AS (SELECT id, k, n, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS rn FROM " + right + ") WHERE rn = 1) "
	const versions = "latest FOR SYSTEM_TIME AS OF a.ts"
	c, out := timeCase{sql: with + kind.sql(left, versions, pairCondition)}, ticks{last: in.last}
	for _, rows := range byKey(in.rows) {
		history := byTime(ticksWhere(rows, func(row tick) bool { return row.side == 1 }))
		for _, row := range ticksWhere(rows, func(row tick) bool { return row.side == 0 && row.ts <= in.last }) {
			var version *tick
			for i := range history {
				// A row is joined when it has come and the watermark has reached it.
				if v := &history[i]; v.ts <= max(row.ts, row.mark) && (v.id < row.id || v.mark < row.ts) {
					version = v
				}
			}
			results := kind.alone(row, false)
			if version != nil && version.ts > row.ts {
				c.late++
			} else if version != nil && pairOf(row, *version).matches() {
				results = kind.pair(pairOf(row, *version))
			}
			if c.rows = append(c.rows, results...); results != nil {
				out.rows = append(out.rows, row)
			}
		}
	}
	if windowed {
		return tr.windowOver(fmt.Sprintf("%sSELECT a.* FROM %s a %s %s b ON %s", with, left, kind.name, versions, pairCondition), out, c.late)
	}
	return c
}
