package incremental

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"streamsql/internal/testserver"
)

// bag counts the copies of each row.
type bag map[string]int

const separator = "|"

func formatRow(values [][]byte) string { return strings.Join(testserver.Fields(values), separator) }

func bagOf(rows []string) bag {
	b := bag{}
	for _, row := range rows {
		b[row]++
	}
	return b
}

var fraction = regexp.MustCompile(`^-?\d+\.\d*0$`)

// canonical spells equal numbers alike, since SQL does not say which of them stands for a group.
func canonical(row string) string {
	fields := strings.Split(row, separator)
	for i, field := range fields {
		if strings.HasSuffix(field, "0") && fraction.MatchString(field) {
			fields[i] = strings.TrimSuffix(strings.TrimRight(field, "0"), ".")
		} else if field == "-0" {
			fields[i] = "0"
		}
	}
	return strings.Join(fields, separator)
}

func differ(got, want bag) error {
	const maxShown = 10
	if maps.Equal(got, want) {
		return nil
	}
	excess := bag{}
	for row, n := range got {
		excess[canonical(row)] += n
	}
	for row, n := range want {
		excess[canonical(row)] -= n
	}
	var lines []string
	for _, row := range slices.Sorted(maps.Keys(excess)) {
		if excess[row] != 0 {
			lines = append(lines, fmt.Sprintf("%+d of %s", excess[row], row))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("%d rows differ:\n%s", len(lines), strings.Join(lines[:min(len(lines), maxShown)], "\n"))
}
