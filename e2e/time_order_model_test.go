package e2e

import (
	"fmt"
	"regexp"
	"strings"
)

func (tr *timeTrial) orderCases() []timeCase {
	return []timeCase{tr.overCase(), tr.overCase(), tr.keepFirstCase(), tr.keepLastCase(), tr.patternCase(), tr.patternCase()}
}

// inOrder returns, by key and time, the rows that came ahead of the watermark and that it has since reached.
func (in ticks) inOrder() (partitions map[int][]tick, late int) {
	punctual := ticksWhere(in.rows, func(row tick) bool { return row.ts > row.mark })
	return byKey(byTime(ticksWhere(punctual, func(row tick) bool { return row.ts <= in.last }))), len(in.rows) - len(punctual)
}

func (tr *timeTrial) overCase() timeCase {
	reach := tr.Int64N(20)
	frame := oneOf(tr, fmt.Sprint("ROWS ", reach), "RANGE "+millis(reach), "ROWS UNBOUNDED", "RANGE UNBOUNDED")
	unit, bound, _ := strings.Cut(frame, " ")
	partitions, late := tr.all.inOrder()
	c := timeCase{late: late, sql: fmt.Sprintf("SELECT id, sum(n) OVER w, count(*) OVER w FROM e "+
		"WINDOW w AS (PARTITION BY k ORDER BY ts %s BETWEEN %s PRECEDING AND CURRENT ROW)", unit, bound)}
	for _, rows := range partitions {
		for i, row := range rows {
			sum, count := 0, 0
			for j, other := range rows {
				behind := int64(i - j)
				if unit == "RANGE" {
					behind = row.ts - other.ts
				}
				if behind >= 0 && (behind <= reach || bound == "UNBOUNDED") {
					sum, count = sum+other.n, count+1
				}
			}
			c.rows = append(c.rows, rowOf(row.id, sum, count))
		}
	}
	return c
}

const deduplication = "SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id / 7 ORDER BY ts %s) AS rn FROM e) WHERE rn = 1"

// bySevens returns the partitions of the deduplication, each in order of time.
func bySevens(rows []tick) map[int][]tick {
	groups := map[int][]tick{}
	for _, row := range byTime(rows) {
		groups[row.id/7] = append(groups[row.id/7], row)
	}
	return groups
}

func (tr *timeTrial) keepFirstCase() timeCase {
	punctual := ticksWhere(tr.all.rows, func(row tick) bool { return row.ts >= row.mark })
	c := timeCase{sql: fmt.Sprintf(deduplication, "ASC"), late: len(tr.all.rows) - len(punctual)}
	for _, rows := range bySevens(punctual) {
		if rows[0].ts <= tr.all.last {
			c.rows = append(c.rows, rowOf(rows[0].id))
		}
	}
	return c
}

func (tr *timeTrial) keepLastCase() timeCase {
	c := timeCase{sql: fmt.Sprintf(deduplication, "DESC")}
	for _, rows := range bySevens(tr.all.rows) {
		c.rows = append(c.rows, rowOf(rows[len(rows)-1].id))
	}
	return c
}

// patternCase spells each row as a letter, and matches with a regular expression. Every pattern
// ends at the first c that it meets, so that a match never waits for a further row.
func (tr *timeTrial) patternCase() timeCase {
	pattern := oneOf(tr, "a b+ c", "a b* c", "a{2,} c", "(a | b){1,3} c", "a (a | b)*? c", "(a b)+ a? c", "b c")
	within, next := tr.Int64N(2)*(5+tr.Int64N(30)), tr.IntN(2) == 0
	partitions, late := tr.all.inOrder()
	skip, bound := "PAST LAST ROW", ""
	if next {
		skip = "TO NEXT ROW"
	}
	if within > 0 {
		bound = "WITHIN " + millis(within)
	}
	definitions := []string{"c AS n >= 7"}
	for _, definition := range []string{"a AS n < 4", "b AS n BETWEEN 4 AND 6"} {
		if strings.Contains(pattern, definition[:1]) {
			definitions = append(definitions, definition)
		}
	}
	c := timeCase{late: late, sql: fmt.Sprintf("SELECT x, y, s FROM e MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts "+
		"MEASURES FIRST(id) AS x, c.id AS y, sum(n) AS s AFTER MATCH SKIP %s PATTERN (%s) %s DEFINE %s)", skip, pattern, bound, strings.Join(definitions, ", "))}
	expression := regexp.MustCompile("^" + strings.ReplaceAll(pattern, " ", ""))
	for _, rows := range partitions {
		var letters []byte
		for _, row := range rows {
			letters = append(letters, "aaaabbbccc"[row.n])
		}
		for i := 0; i < len(rows); i++ {
			match := rows[i : i+len(expression.Find(letters[i:]))]
			if len(match) == 0 || within > 0 && match[len(match)-1].ts-match[0].ts >= within {
				continue
			}
			sum := 0
			for _, row := range match {
				sum += row.n
			}
			if c.rows = append(c.rows, rowOf(match[0].id, match[len(match)-1].id, sum)); !next {
				i += len(match) - 1
			}
		}
	}
	return c
}
