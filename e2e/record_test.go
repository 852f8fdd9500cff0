package e2e

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"streamsql/internal/testserver"
)

const resultsMarker = "----"

var sqlstatePattern = regexp.MustCompile(`^[0-9A-Z]{5}$`)

// record is one block of a sqllogictest file. One that is all comments has no head.
type record struct {
	// line is where the head is, counted from 1.
	line     int
	comments []string
	// head is the words of the first line after the comments.
	head     []string
	body     []string
	expected []string
}

func parseRecords(text string) []*record {
	var records []*record
	lines := strings.Split(text, "\n")
	for start := 0; start < len(lines); start++ {
		end := start
		for end < len(lines) && strings.TrimSpace(lines[end]) != "" {
			end++
		}
		if end > start {
			records = append(records, parseRecord(start+1, lines[start:end]))
		}
		start = end
	}
	return records
}

func parseRecord(firstLine int, lines []string) *record {
	head := slices.IndexFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "#") })
	if head < 0 {
		return &record{comments: lines}
	}
	r := &record{line: firstLine + head, comments: lines[:head], head: strings.Fields(lines[head]), body: lines[head+1:]}
	if cut := slices.Index(r.body, resultsMarker); cut >= 0 {
		r.body, r.expected = r.body[:cut], r.body[cut+1:]
	}
	return r
}

func renderRecords(records []*record) string {
	blocks := make([]string, len(records))
	for i, r := range records {
		lines := slices.Clone(r.comments)
		if len(r.head) > 0 {
			lines = append(append(lines, strings.Join(r.head, " ")), r.body...)
		}
		if r.wantsRows() {
			lines = append(append(lines, resultsMarker), r.expected...)
		}
		blocks[i] = strings.Join(lines, "\n")
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// word returns a word of the head, or "" if there are fewer.
func (r *record) word(i int) string {
	if i < len(r.head) {
		return r.head[i]
	}
	return ""
}

func (r *record) text() string           { return strings.Join(r.body, "\n") }
func (r *record) has(option string) bool { return slices.Contains(r.head, option) }
func (r *record) wantsError() bool       { return r.word(1) == "error" }
func (r *record) wantsRows() bool        { return r.word(0) == "query" && !r.wantsError() }

// acceptsCode reports whether a record that wants an error takes this SQLSTATE.
func (r *record) acceptsCode(code string) bool {
	return code == r.word(2) || !sqlstatePattern.MatchString(r.word(2))
}

// normalize returns rows in the form in which they are compared.
func (r *record) normalize(rows []string) []string {
	normal := make([]string, len(rows))
	for i, row := range rows {
		normal[i] = strings.Join(strings.Fields(row), " ")
	}
	if r.has("rowsort") {
		slices.Sort(normal)
	}
	return normal
}

func formatRow(values [][]byte) string {
	texts := testserver.Fields(values)
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			texts[i] = "(empty)"
		}
	}
	return strings.Join(texts, " ")
}

func TestRecordFormat(t *testing.T) {
	const text = "# Alone.\n\n# Why.\nquery rowsort\nSELECT\n1\n----\nb  2\na 1\n\nstatement error 22012\nSELECT 1/0\n\nrestart\n"
	records := parseRecords(text)
	if got := renderRecords(records); got != text {
		t.Fatalf("rendered as %q", got)
	}
	query, statement := records[1], records[2]
	got := []any{
		query.line, query.text(), query.normalize(query.expected),
		statement.acceptsCode("22012"), statement.acceptsCode("22003"),
		formatRow([][]byte{nil, {}, []byte(" "), []byte("x")}),
	}
	want := []any{4, "SELECT\n1", []string{"a 1", "b 2"}, true, false, "NULL (empty) (empty) x"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
