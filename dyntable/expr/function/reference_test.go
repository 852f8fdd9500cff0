package function

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"streamsql/dyntable/expr"
	"streamsql/dyntable/expr/aggregate"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const referenceIntroduction = `# Functions and operators

<!-- Generated from the declarations: go test ./dyntable/expr/function -run Reference -update -->

Functions give PostgreSQL's answers. Flink's are here under their own names; where both use a name, PostgreSQL's
meaning wins. A NULL argument gives NULL unless the entry says otherwise. ` + "`T` and `K`" + ` stand for any one type,
and ` + "`= x`" + ` gives the default of an argument that may be left out.

- Text compares by its bytes. A function may build a value of up to 256 MB. A template for dates or numbers may have 64 kB.
- A cancel request or a timeout takes effect between batches of about 2,000 rows, so it waits for the calls of the current batch.
  Some take time in proportion to the product of two arguments' lengths: ` + "`LIKE` with `_`, `regexp_replace` and `printf`" + `.
  Finding every match of a regular expression is one search for each.
- Arrays count from 1, and may have up to 6 dimensions. [Types](types.md) has their rules, and those of Flink's arrays of arrays.
- The functions of types that do not exist here, such as those of text search and XML, are refused by name (0A000).
- Floats are summed exactly and rounded once, so the last digit of an aggregate can differ from PostgreSQL's.
- Regular expressions may be 64 kB long, and one search takes time in proportion to the text. One with lookaround, a back
  reference or groups that can divide a match in several ways fails (54000) if a search takes more than 4 million steps and 256 for each byte.
  A very large one fails after 537 million steps and 256 for each byte. A list of 1,000 words takes about 2,000 steps a byte.
`

const aggregateIntroduction = `
## Aggregates

Each takes DISTINCT, ORDER BY and FILTER, and skips NULLs unless its entry says otherwise. Those without WITHIN GROUP also take OVER.

| Call | Meaning |
|---|---|
`

const closingSections = "\n## Checking input\n\n`pg_input_is_valid(text, 'type')` says whether text can be read as a type, " +
	"which must be a literal.\n`TRY_CAST(value AS type)` gives NULL where a cast would fail.\n" +
	"\n## Window functions\n\n`row_number`, `rank`, `dense_rank`, `percent_rank`, `cume_dist`, `ntile`, `lag`, `lead`, " +
	"`first_value`, `last_value` and\n`nth_value` are PostgreSQL's, and need OVER.\n"

var shortTypeNames = strings.NewReplacer("timestamp without time zone", "timestamp", "timestamp with time zone", "timestamptz",
	"time without time zone", "time", "double precision", "double", "character", "char")

func signature(f *expr.Function) string {
	params := make([]string, len(f.Params))
	for i, t := range f.Params {
		if params[i] = expr.TypeName(t); f.Names != nil {
			params[i] = f.Names[i] + " " + params[i]
		}
		if d := i - len(params) + len(f.Defaults); d >= 0 {
			params[i] += " = '" + f.Defaults[d] + "'"
		}
	}
	if f.Variadic {
		params = append(params, "…")
	}
	result := expr.TypeName(f.Result)
	if f.Generator != nil {
		result = "set of " + result
	}
	return shortTypeNames.Replace("(" + strings.Join(params, ", ") + ") → " + result)
}

// entry is the overloads that share a description.
type entry struct {
	doc               string
	names, signatures []string
}

func addOnce(list []string, item string) []string {
	if item = "`" + item + "`"; slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// generalized returns the signatures for int8range, as those of any range.
func generalized(signatures []string) (general []string) {
	for _, s := range signatures {
		if strings.Contains(s, "int8range") {
			general = append(general, strings.NewReplacer("int8range", "range<T>", "bigint", "T").Replace(s))
		}
	}
	return general
}

func reference() string {
	families := make(map[string][]*entry)
	for _, f := range expr.Functions() {
		entries := families[f.Family]
		at := slices.IndexFunc(entries, func(e *entry) bool { return e.doc == f.Doc })
		if at < 0 {
			at, entries = len(entries), append(entries, &entry{doc: f.Doc})
		}
		e := entries[at]
		e.names, e.signatures, families[f.Family] = addOnce(e.names, f.Name), addOnce(e.signatures, signature(f)), entries
	}
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, title := range slices.Sorted(maps.Keys(families)) {
		fmt.Fprintf(&page, "\n## %s\n\n| Name | Arguments and result | Meaning |\n|---|---|---|\n", title)
		for _, e := range families[title] {
			if title == "Comparisons" && len(e.signatures) > 1 {
				e.signatures = addOnce(nil, "(T, T) → boolean")
			}
			if title == "Ranges" {
				e.signatures = generalized(e.signatures)
			}
			fmt.Fprintf(&page, "| %s | %s | %s |\n", cell(strings.Join(e.names, ", ")), cell(strings.Join(e.signatures, "<br>")), cell(e.doc))
		}
	}
	page.WriteString(aggregateIntroduction)
	for _, e := range aggregate.Reference() {
		fmt.Fprintf(&page, "| `%s` | %s |\n", cell(e.Usage), cell(e.Doc))
	}
	return page.String() + closingSections
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/functions.md"
	want := reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is stale; run this test with -update (%v)", path, err)
	}
}
