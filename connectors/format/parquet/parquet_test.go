package parquet

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"streamsql/changelog"
	"streamsql/connectors"
	"streamsql/connectors/connectortest"
	"streamsql/connectors/format"
)

var check, equal = connectortest.Check, connectortest.Equal

func newCodec(columns string, options map[string]string) Codec {
	return Codec{format.Schema{Columns: connectortest.Columns(columns), Options: options}}
}

// write makes a file whose rows are added a few at a time.
func write(t testing.TB, c Codec, b *changelog.Batch, step int) (file []byte) {
	w, err := c.NewWriter()
	check(t, err)
	for from := 0; from < b.Len(); from += step {
		file, err = w.Append(file, format.Run{Cols: b.Cols, From: from, To: min(from+step, b.Len())})
		check(t, err)
	}
	return w.End(file)
}

// read spells at most some 100,000 rows, and their faults. An error is the last line.
func read(c Codec, file []byte, want Selection) (lines []string) {
	for i := range c.Columns {
		want.Columns = append(want.Columns, i)
	}
	f, err := c.Open(bytes.NewReader(file), int64(len(file)), want)
	for err == nil && len(lines) < 100_000 {
		var run *Run
		if run, err = f.Next(); err != nil {
			break
		}
		b := changelog.NewBatch(changelog.TypesOf(c.Columns))
		faults, ok := run.Decode(b.Cols)
		if !ok {
			return append(lines, connectortest.ErrorLine(faults[0].Err))
		}
		b.Weights = slices.Repeat([]int64{1}, run.Rows)
		lines = append(lines, connectortest.Lines(b)...)
		for _, fault := range faults {
			lines = append(lines, connectortest.ErrorLine(fault.Err))
		}
	}
	if err != nil && !connectors.Ended(err) {
		lines = append(lines, connectortest.ErrorLine(err))
	}
	return lines
}

var samples = map[string][]string{
	"bool": {"t", "f"}, "smallint": {"-32768", "0", "7"}, "int": {"-2147483648", "1", "2147483647"}, "bigint": {"-1", "9007199254740993"},
	"real": {"-0", "0", "1.5", "NaN", "-Infinity"}, "double": {"-2.5", "-1", "0", "1e300", "NaN"},
	"numeric(6,2)": {"-9999.99", "0", "1.28"}, "numeric(38,10)": {"-1e27", "0.0000000001", "12"}, "numeric": {"NaN", "9", "10.50"},
	"text": {"", "a", "é", strings.Repeat("z", 300)}, "varchar(3)": {"abc", "b"}, "char(3)": {"a", "abc"}, "bytea": {`\x`, `\x00ff`, `\x80`},
	"date": {"1969-12-31", "2026-03-01"}, "time": {"00:00:00", "23:59:59.999999"}, "timestamp": {"1900-01-01 00:00:00.000001", "2026-03-01 10:00"},
	"timestamptz": {"1969-01-01 00:00+02", "2026-03-01 10:00Z"}, "interval": {"1 mon 2 days 00:00:03", "-5 days"},
	"uuid": {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000001"}, "jsonb": {`{"a": [1]}`, "2"},
	"array<int>": {"{}", "{NULL}", "{1,NULL,3,4,5,6,7,8,9,10}"}, "row<a int, b text>": {"(,)", "(1,x)"},
	"array<row<a array<text>, b bool>>": {"{}", `{NULL,"({},)","(\"{a,NULL}\",t)","(,f)"}`},
	"map<text, array<int>>":             {"{}", "{a=NULL,b={},c={1,NULL}}"},
}

func drawRows(r *rapid.T, types []string) (rows [][]string) {
	for range rapid.IntRange(0, 40).Draw(r, "rows") {
		var row []string
		for _, name := range types {
			row = append(row, rapid.SampledFrom(append(samples[name], connectortest.Null)).Draw(r, "value"))
		}
		rows = append(rows, row)
	}
	return rows
}

func TestRoundTrip(t *testing.T) {
	types := slices.Sorted(maps.Keys(samples))
	var columns []string
	for i, name := range types {
		columns = append(columns, "c"+strconv.Itoa(i)+" "+name)
	}
	rapid.Check(t, func(r *rapid.T) {
		c := newCodec(strings.Join(columns, ","), map[string]string{
			compression.Key(): rapid.SampledFrom(slices.Sorted(maps.Keys(codecNames))).Draw(r, "codec"),
			blockSize.Key():   rapid.SampledFrom([]string{"4 kB", "1 MB"}).Draw(r, "size"),
		})
		b := connectortest.Batch(t, c.Columns, drawRows(r, types)...)
		from := rapid.IntRange(0, b.Len()).Draw(r, "from")
		equal(t, read(c, write(t, c, b, 5), Selection{From: int64(from)}), connectortest.Lines(b)[from:]...)
	})
}

func TestRunsCrossPages(t *testing.T) {
	c := newCodec("a array<int>, s text", nil)
	var rows [][]string
	for i := range 9000 {
		rows = append(rows, []string{"{" + strings.Repeat("1,", i%9) + strconv.Itoa(i) + "}", strings.Repeat("x", i%200)})
	}
	b := connectortest.Batch(t, c.Columns, rows...)
	equal(t, read(c, write(t, c, b, 63), Selection{}), connectortest.Lines(b)...)
}

func TestMoreRowGroupsThanOrdinals(t *testing.T) {
	c := newCodec("n int", map[string]string{blockSize.Key(): "1", compression.Key(): "uncompressed"})
	b := connectortest.Batch(t, c.Columns, slices.Repeat([][]string{{"7"}}, math.MaxInt16+2)...)
	file := write(t, c, b, 1)
	f, err := c.Open(bytes.NewReader(file), int64(len(file)), Selection{})
	if check(t, err); len(f.groups) != b.Len() || f.groups[b.Len()-1].Ordinal < 0 {
		t.Errorf("there are %d groups, and the last has the ordinal %d", len(f.groups), f.groups[len(f.groups)-1].Ordinal)
	}
}

func TestPruningKeepsEveryRowThatPasses(t *testing.T) {
	tests := []connectors.Test{
		connectors.In, connectors.NotEqual, connectors.Less, connectors.AtMost, connectors.Greater, connectors.AtLeast, connectors.IsNull, connectors.IsNotNull,
	}
	passes := func(test connectors.Test, order int) bool {
		return []bool{order == 0, order != 0, order < 0, order <= 0, order > 0, order >= 0, false, true}[slices.Index(tests, test)]
	}
	pruned := 0
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(samples))).Draw(r, "type")
		c := newCodec("x "+name, map[string]string{blockSize.Key(): "1"})
		b := connectortest.Batch(t, c.Columns, drawRows(r, []string{name})...)
		file, all := write(t, c, b, 2), connectortest.Lines(b)
		value := connectortest.Batch(t, c.Columns, []string{rapid.SampledFrom(samples[name]).Draw(r, "bound")}).Cols[0]
		for _, test := range tests {
			got := read(c, file, Selection{Filters: []connectors.Filter{{Test: test, Values: value}}})
			pruned += len(all) - len(got)
			for i, line := range all {
				if v := b.Cols[0]; v.IsNull(i) && test == connectors.IsNull || !v.IsNull(i) && passes(test, changelog.Compare(v, i, value, 0)) {
					at := slices.Index(got, line)
					if at < 0 {
						r.Fatalf("%s lost row %d, %s", test, i, line)
					}
					got = got[at+1:]
				}
			}
		}
	})
	if pruned == 0 {
		t.Error("nothing was pruned")
	}
}

const arrowColumns = "n bigint, u numeric, f real, ok bool, s text, price numeric(9,2), ts timestamp, tags array<text>, m map<text,int>, r row<y text, x int>"

// arrowFiles were written by testdata/write.py, each in other encodings.
func arrowFiles(t testing.TB) map[string][]byte {
	paths, err := filepath.Glob("testdata/*.parquet")
	if check(t, err); len(paths) == 0 {
		t.Fatal("no files")
	}
	files := map[string][]byte{}
	for _, path := range paths {
		files[path], err = os.ReadFile(path)
		check(t, err)
	}
	return files
}

func TestFilesOfArrow(t *testing.T) {
	c := newCodec(arrowColumns, nil)
	kinds := [][]string{
		{"", "18446744073709551615", "1.5", "t", "apple", "-12.34", "2026-03-01 10:00:00.123456", "{a,NULL,b}", "{k=1,l=NULL}", "(y,1)"},
		slices.Repeat([]string{connectortest.Null}, len(c.Columns)),
		{"", "0", "-2", "f", "applé", "0.05", "1969-12-31 23:59:59", "{}", "{}", "(,)"},
	}
	var rows [][]string
	for i := range 150 {
		rows = append(rows, append([]string{strconv.Itoa(i*i*i - 5000)}, kinds[i%3][1:]...))
	}
	for path, file := range arrowFiles(t) {
		t.Run(path, func(t *testing.T) {
			equal(t, read(c, file, Selection{}), connectortest.Lines(connectortest.Batch(t, c.Columns, rows...))...)
		})
	}
}

func TestDamageIsReported(t *testing.T) {
	c := newCodec("s text", map[string]string{compression.Key(): "uncompressed"})
	file := write(t, c, connectortest.Batch(t, c.Columns, []string{"x"}, []string{"middle"}, []string{"a"}), 3)
	for want, damaged := range map[string][]byte{
		"checksum": bytes.Replace(file, []byte("middle"), []byte("muddle"), 1), "no footer": file[:len(file)-1], "does not begin": []byte("a,b\n"),
		"cut short": []byte("PAR1\x29\xfc\xff\xff\x3f\x05\x00\x00\x00PAR1"),
	} {
		if lines := read(c, damaged, Selection{}); len(lines) != 1 || !strings.Contains(lines[0], want) {
			t.Errorf("got %q, want an error with %q", lines, want)
		}
	}
}

// readAnyhow fails only if the reader panics or blames itself.
func readAnyhow(t *testing.T, file []byte) {
	c := newCodec(arrowColumns, nil)
	filter := connectors.Filter{Test: connectors.Less, Values: connectortest.Batch(t, c.Columns[:1], []string{"0"}).Cols[0]}
	for _, line := range read(c, file, Selection{Filters: []connectors.Filter{filter}}) {
		if strings.HasPrefix(line, "error XX") {
			t.Error(line)
		}
	}
}

func TestRandomDamage(t *testing.T) {
	files, random := arrowFiles(t), rand.New(rand.NewPCG(1, 2))
	for _, path := range slices.Sorted(maps.Keys(files)) {
		for range 300 {
			file := slices.Clone(files[path])
			for range 1 + random.IntN(3) {
				file[random.IntN(len(file))] ^= byte(1 + random.IntN(1<<random.IntN(8)))
			}
			readAnyhow(t, file)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range arrowFiles(f) {
		f.Add(file)
	}
	f.Fuzz(readAnyhow)
}
