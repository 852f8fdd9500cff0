package e2e

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

// TestPackageMap checks the table of packages in the manual against the imports.
func TestPackageMap(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows, used := map[string]int{}, map[string]bool{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\|").FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(cell[1], "`, `") {
			rows["streamsql/"+name] = row + 1
		}
	}
	rowOf := func(name string) int {
		for ; name != "." && rows[name] == 0; name = path.Dir(name) {
			continue
		}
		used[name] = true
		return rows[name]
	}
	listed, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "streamsql/cmd/streamsqld").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		names := strings.Fields(line)
		if !strings.HasPrefix(names[0], "streamsql/") {
			continue
		}
		own := rowOf(names[0])
		if own == 0 || strings.HasPrefix(names[0], "streamsql/dyntable/") && own == rows["streamsql/dyntable"] {
			t.Errorf("%s has no row", names[0])
		}
		for _, imported := range names[1:] {
			if row := rowOf(imported); row != 0 && row < own {
				t.Errorf("%s imports %s, which is above it", names[0], imported)
			}
		}
	}
	for name := range rows {
		if !used[name] {
			t.Errorf("%s is not part of the server", name)
		}
	}
}
