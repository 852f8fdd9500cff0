package over_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"streamsql/changelog"
	"streamsql/dyntable/expr/aggregate"
	"streamsql/dyntable/operator/operatortest"
	"streamsql/dyntable/plan"
)

// The columns of the rows that window functions are tested on. The sort column is moved
// by 2 in overEarlier and overLater.
const (
	overPartition = iota
	overSort
	overID
	overValue
	overOffset
	overEarlier
	overLater
	overWidth
)

func overRow(partition, sort, id, value, offset int64) []int64 {
	if sort == operatortest.Null {
		return []int64{partition, sort, id, value, offset, operatortest.Null, operatortest.Null}
	}
	return []int64{partition, sort, id, value, offset, sort - 2, sort + 2}
}

func randomBound(random *rand.Rand, unit string, node *plan.Over) plan.Bound {
	ahead := node.Time == nil && random.IntN(2) == 0
	switch choice := random.IntN(3); {
	case choice == 0 || len(node.OrderBy) == 0 && unit != "rows":
		return plan.Bound{}
	case unit != "range" && ahead:
		return plan.Bound{Offset: 1 + random.Int64N(3)}
	case unit != "range":
		return plan.Bound{Offset: -1 - random.Int64N(3)}
	case ahead != node.OrderBy[0].Descending:
		return plan.Bound{Value: new(overLater), Following: ahead}
	}
	return plan.Bound{Value: new(overEarlier), Following: ahead}
}

func randomOverCall(random *rand.Rand, node *plan.Over) plan.OverCall {
	names := []string{"row_number", "rank", "dense_rank", "lag", "first_value", "last_value", "nth_value", "sum", "count", "max", "array_agg"}
	if node.Time == nil {
		names = append(names, "lead", "percent_rank", "cume_dist", "ntile")
	}
	call := plan.OverCall{Call: aggregate.Call{Name: names[random.IntN(len(names))], Args: []int{overValue}, Type: changelog.Int8.Type()}}
	switch call.Name {
	case "percent_rank", "cume_dist":
		call.Type = changelog.Float8.Type()
	case "ntile":
		call.Args = []int{overPartition}
	case "lag", "lead":
		call.Args = []int{overValue, overOffset, overID}[:1+random.IntN(3)]
	case "nth_value":
		call.Args = []int{overValue, overOffset}
	case "array_agg":
		call.Type = changelog.ArrayOf(call.Type)
	case "sum", "count":
		call.Distinct = random.IntN(3) == 0
	}
	call.IgnoreNulls = random.IntN(2) == 0
	unit := []string{"rows", "range", "groups"}[random.IntN(3)]
	call.Frame = plan.Frame{Unit: unit, Start: randomBound(random, unit, node), End: randomBound(random, unit, node)}
	if random.IntN(2) == 0 {
		call.Frame.Start = plan.Bound{Unbounded: true}
	}
	if node.Time == nil && random.IntN(4) == 0 {
		call.Frame.End = plan.Bound{Unbounded: true}
	}
	if random.IntN(3) == 0 {
		call.Frame.Exclude = []string{"current row", "group", "ties"}[random.IntN(3)]
	}
	return call
}

// overModel computes window functions of one sorted partition from their definitions.
type overModel struct {
	node   *plan.Over
	rows   [][]int64
	groups []int64
}

func (m *overModel) compareSort(a, b int64) int {
	switch {
	case len(m.node.OrderBy) == 0:
		return 0
	case m.node.OrderBy[0].Descending && a != operatortest.Null && b != operatortest.Null:
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

// side says whether row j is before, at or after a bound of row i's frame.
func (m *overModel) side(unit string, b plan.Bound, i, j int) int {
	switch {
	case b.Unbounded:
		return 0
	case unit == "rows":
		return cmp.Compare(int64(j), int64(i)+b.Offset)
	case b.Value != nil:
		return m.compareSort(m.rows[j][overSort], m.rows[i][*b.Value])
	}
	return cmp.Compare(m.groups[j], m.groups[i]+b.Offset)
}

func (m *overModel) frame(f plan.Frame, i int) (values []int64) {
	for j, row := range m.rows {
		peer := m.groups[i] == m.groups[j]
		excluded := f.Exclude == "current row" && i == j || f.Exclude == "group" && peer || f.Exclude == "ties" && peer && i != j
		if !excluded && m.side(f.Unit, f.Start, i, j) >= 0 && m.side(f.Unit, f.End, i, j) <= 0 {
			values = append(values, row[overValue])
		}
	}
	return values
}

func (m *overModel) shifted(call plan.OverCall, i int) int64 {
	offset, direction := int64(1), 1
	if len(call.Args) > 1 {
		if offset = m.rows[i][overOffset]; offset == operatortest.Null {
			return operatortest.Null
		}
	}
	if call.Name == "lag" != (offset < 0) {
		direction = -1
	}
	j := i
	for left := max(offset, -offset); left > 0; {
		if j += direction; j < 0 || j >= len(m.rows) {
			if len(call.Args) > 2 {
				return m.rows[i][overID]
			}
			return operatortest.Null
		}
		if !call.IgnoreNulls || m.rows[j][overValue] != operatortest.Null {
			left--
		}
	}
	return m.rows[j][overValue]
}

func (m *overModel) framed(call plan.OverCall, i int) (result int64, ok bool) {
	values, picks := m.frame(call.Frame, i), strings.HasSuffix(call.Name, "_value")
	if !picks || call.IgnoreNulls {
		values = slices.DeleteFunc(values, func(v int64) bool { return v == operatortest.Null })
	}
	if call.Distinct {
		values = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	n := int64(1)
	switch call.Name {
	case "count":
		return int64(len(values)), true
	case "last_value":
		slices.Reverse(values)
	case "max":
		slices.SortFunc(values, func(a, b int64) int { return cmp.Compare(b, a) })
	case "nth_value":
		n = m.rows[i][overOffset]
	case "sum":
		for j := 1; j < len(values); j++ {
			values[0] += values[j]
		}
	}
	if n <= 0 || n > int64(len(values)) {
		return operatortest.Null, n > 0 || n == operatortest.Null
	}
	return values[n-1], true
}

func (m *overModel) value(call plan.OverCall, i int) (text string, ok bool) {
	first, _ := slices.BinarySearch(m.groups, m.groups[i])
	end, _ := slices.BinarySearch(m.groups, m.groups[i]+1)
	n := len(m.rows)
	switch call.Name {
	case "row_number":
		return strconv.Itoa(i + 1), true
	case "rank":
		return strconv.Itoa(first + 1), true
	case "dense_rank":
		return operatortest.Show(m.groups[i] + 1), true
	case "percent_rank":
		return strconv.FormatFloat(float64(first)/float64(max(n-1, 1)), 'f', -1, 64), true
	case "cume_dist":
		return strconv.FormatFloat(float64(end)/float64(n), 'f', -1, 64), true
	case "ntile":
		tiles := make([]int, n)
		for j := range tiles {
			tiles[j] = j%int(m.rows[0][overPartition]) + 1
		}
		slices.Sort(tiles)
		return strconv.Itoa(tiles[i]), true
	case "lag", "lead":
		return operatortest.Show(m.shifted(call, i)), true
	case "array_agg":
		var elements []string
		for _, v := range m.frame(call.Frame, i) {
			elements = append(elements, cmp.Or(operatortest.Show(v), "NULL"))
		}
		text = "{" + strings.Join(elements, ",") + "}"
		return []string{"", text, `"` + text + `"`}[min(len(elements), 2)], true
	}
	result, ok := m.framed(call, i)
	return operatortest.Show(result), ok
}

// modelOver returns the output for rows whose IDs break ties.
func modelOver(node *plan.Over, rows [][]int64) map[string]int64 {
	partitions, want := map[int64][][]int64{}, map[string]int64{}
	for _, row := range rows {
		partitions[row[overPartition]] = append(partitions[row[overPartition]], row)
	}
	for _, rows := range partitions {
		m := overModel{node, rows, make([]int64, len(rows))}
		slices.SortFunc(rows, func(a, b []int64) int {
			return cmp.Or(m.compareSort(a[overSort], b[overSort]), cmp.Compare(a[overID], b[overID]))
		})
		for i := 1; i < len(rows); i++ {
			m.groups[i] = m.groups[i-1] + int64(m.compareSort(rows[i][overSort], rows[i-1][overSort]))
		}
		for i, row := range rows {
			var fields []string
			for _, value := range row {
				fields = append(fields, operatortest.Show(value))
			}
			computed := true
			for _, call := range node.Calls {
				text, ok := m.value(call, i)
				fields, computed = append(fields, text), computed && ok
			}
			if computed {
				want["("+strings.Join(fields, ",")+")"]++
			} else {
				want["22016"]++
			}
		}
	}
	return want
}
