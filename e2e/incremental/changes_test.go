package incremental

import (
	"fmt"
	"strconv"
)

const largeRows = 3000

// insert returns an INSERT of n rows.
func (c *chooser) insert(t table, n int) string {
	rows := make([]string, n)
	for i := range rows {
		if i > 0 && t.key == 0 && c.oneIn(4) {
			rows[i] = rows[i-1]
			continue
		}
		values := make([]string, len(t.columns))
		for j, column := range t.columns {
			switch {
			case column.sql == "id":
				values[j] = strconv.Itoa(c.pick(10))
			case j < t.key:
				values[j] = c.literal(column.kind)
			default:
				values[j] = c.literalOrNull(column.kind)
			}
		}
		rows[i] = "(" + commas(values) + ")"
	}
	sql := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", t.name, commas(names(t.columns)), commas(rows))
	switch {
	case t.key == 0:
		return sql
	case n == 1:
		return fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET v = excluded.v", sql, commas(names(t.columns[:t.key])))
	}
	return sql + " ON CONFLICT DO NOTHING"
}

// change returns a statement that writes a few rows. It may break a primary key.
func (c *chooser) change(t table) string {
	if t.appendOnly {
		return c.insert(t, 1+c.pick(2))
	}
	tested, set := oneOf(c, t.columns), oneOf(c, t.columns[t.key:])
	where := fmt.Sprintf("%s %s %s", tested.sql, c.word("=", "=", "IS NOT DISTINCT FROM", "<", ">="), c.literalOrNull(tested.kind))
	switch n := c.pick(40); {
	case n < 8:
		return c.insert(t, 1)
	case n < 17:
		return c.insert(t, 2+c.pick(4))
	case n < 26:
		return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", t.name, set.sql, c.literalOrNull(set.kind), where)
	case n < 30:
		return fmt.Sprintf("UPDATE %s SET v = (v + k + 1) %% 4", t.name)
	case n < 33:
		first := t.columns[0].sql
		return fmt.Sprintf("UPDATE %s SET %s = %d WHERE %s = %d", t.name, first, c.pick(6), first, c.pick(4))
	case n < 39:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", t.name, where)
	}
	return c.word("DELETE FROM ", "TRUNCATE ") + t.name
}

// fillLarge returns an INSERT of thousands of rows, in few groups or in many.
func (c *chooser) fillLarge() string {
	return fmt.Sprintf("INSERT INTO large SELECT i, nullif(i * 7 %% %s, 3), nullif(i * 13 %% %s, 4), nullif(chr(97 + i %% 23), 'c') "+
		"FROM generate_series(%d, %d) i ON CONFLICT (id) DO UPDATE SET k = excluded.k",
		c.word("5", "101", "1499"), c.word("6", "53", "2003"), c.pick(2)*c.pick(largeRows/2), largeRows-c.pick(largeRows/4))
}

func (c *chooser) changeLarge() string {
	where := fmt.Sprintf("id %% %d = %d", 2+c.pick(4), c.pick(2))
	switch c.pick(5) {
	case 0:
		return c.fillLarge()
	case 1:
		return "DELETE FROM large WHERE " + c.word(where, "id > 20", "k < 3")
	case 2:
		return fmt.Sprintf("UPDATE large SET %s WHERE %s", c.word("v = v + 1", "k = v, v = k", "s = 'a'", "k = id"), where)
	}
	return fmt.Sprintf("UPDATE large SET k = %s, v = %s WHERE id = %d", c.literalOrNull(integer), c.literalOrNull(integer), c.pick(largeRows))
}

// transaction returns a transaction of the given changes, some of which it undoes.
func (c *chooser) transaction(change func() string) []string {
	statements := []string{"BEGIN", change()}
	for range 1 + c.pick(3) {
		if c.oneIn(3) {
			statements = append(statements, "SAVEPOINT p", change(), c.word("ROLLBACK TO p", "RELEASE p"))
		}
		statements = append(statements, change())
	}
	if c.oneIn(6) {
		statements = append(statements, compareNow)
	}
	return append(statements, c.word("COMMIT", "COMMIT", "COMMIT", "COMMIT", "ROLLBACK"))
}
