package all

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/connectors/connectortest"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata, and the option tables in the docs")

// visible turns what stands for an unprintable byte in testdata into that byte.
var visible = strings.NewReplacer("␍", "\r", "␉", "\t", "␀", "\x00", "␚", "\xff", "␂", "\ufeff", "␄\n", "", "␊", "", "␠", " ")

func fileTable(t testing.TB, columns string, options ...string) connectortest.Table {
	table := connectortest.NewTable(Connectors()["filesystem"], columns, "path", "t")
	table.Dir = t.TempDir()
	for _, o := range options {
		if key, value, _ := strings.Cut(o, "="); key == "keyed" {
			table.PrimaryKey = []int{0}
		} else {
			table.Options[key] = value
		}
	}
	return table
}

// TestCases runs the files in testdata. A case is a paragraph: comments, then
// "read" or "copy" with the columns and options after bars, a file's contents,
// "----" and the output. Copy writes the rows that it read, and shows that file.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		connectortest.Check(t, err)
		cases := strings.Split(strings.TrimSpace(string(text)), "\n\n")
		for i, c := range cases {
			input, _, _ := strings.Cut(c, "----")
			cases[i] = strings.TrimSpace(input + "----\n" + strings.Join(runCase(t, input), "\n"))
			if cases[i] != c && !*update {
				t.Errorf("%s: got\n%s\nwant\n%s", path, cases[i], c)
			}
		}
		if *update {
			connectortest.Check(t, os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o666))
		}
	}
}

func runCase(t *testing.T, input string) []string {
	command, contents, _ := strings.Cut(input, "\n")
	for strings.HasPrefix(command, "#") {
		command, contents, _ = strings.Cut(contents, "\n")
	}
	words := strings.Split(command, " | ")
	table := fileTable(t, words[1], words[2:]...)
	connectortest.Check(t, os.WriteFile(filepath.Join(table.Dir, "t"), []byte(visible.Replace(contents)), 0o666))
	rows := table.Read(t.Context())
	if words[0] == "read" {
		return rows
	}

	copied := fileTable(t, words[1], words[2:]...)
	b, ops := firstBatch(t, table)
	if err := copied.Write(t.Context(), "1", b, ops); err != nil {
		return []string{connectortest.ErrorLine(err)}
	}
	connectortest.Equal(t, copied.Read(t.Context()), rows...)
	parts, _ := filepath.Glob(filepath.Join(copied.Dir, "t", "*"))
	written, err := os.ReadFile(parts[0])
	connectortest.Check(t, err)
	return strings.Split(strings.TrimSuffix(string(written), "\n"), "\n")
}

// firstBatch returns the rows of a small file. A retraction and the insert after it are an update.
func firstBatch(t *testing.T, table connectortest.Table) (*changelog.Batch, []changelog.Op) {
	source, err := table.Source(t.Context(), true)
	connectortest.Check(t, err)
	r, err := source.Open(t.Context(), "t", nil)
	connectortest.Check(t, err)
	chunk, err := r.Read(t.Context())
	connectortest.Check(t, err)
	b := changelog.NewBatch(table.Types())
	if bad := chunk.Decode(b); len(bad) > 0 {
		t.Fatal(bad[0].Err)
	}
	ops := make([]changelog.Op, b.Len())
	for i, weight := range b.Weights {
		if weight < 0 {
			ops[i] = changelog.Delete
		} else if i > 0 && ops[i-1] == changelog.Delete {
			ops[i-1], ops[i] = changelog.UpdateBefore, changelog.UpdateAfter
		}
	}
	return b, ops
}
