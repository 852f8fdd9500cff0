package mysql

import (
	"os"
	"strings"
	"testing"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	_ "streamsql/dyntable/expr/function"
	"streamsql/internal/sqlerr"
)

func TestFunctionsAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/mysql.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range rules {
		syntax := name[0] < 'a' || name[0] > 'z' || strings.Contains(name, " ") || strings.Contains(" between condition div in xor ", " "+name+" ")
		if !syntax && !strings.Contains(string(page), "`"+strings.ToUpper(name)+"`") {
			t.Errorf("%s is not in docs/mysql.md", name)
		}
	}
}

// TestEveryTypeIsTakenOrRefused gives each rule arguments of each type. No native function's own complaint may come through.
func TestEveryTypeIsTakenOrRefused(t *testing.T) {
	samples := []*expr.Expr{expr.Null(changelog.Unknown.Type()), expr.Literal("1"), expr.Param(0, changelog.Unknown.Type()), integer(1)}
	for _, kind := range []changelog.Kind{
		changelog.Bool, changelog.Int2, changelog.Int8, changelog.Float4, changelog.Numeric, changelog.Char, changelog.Bytea,
		changelog.Date, changelog.Time, changelog.TimestampTZ, changelog.Interval, changelog.UUID, changelog.JSONB,
	} {
		samples = append(samples, expr.Column(0, kind.Type()))
	}
	for name, r := range rules {
	pairs:
		for _, first := range samples {
			for _, other := range samples {
				args := []*expr.Expr{first, other, first, other}[:max(r.least, min(r.most, 2))]
				if name == "date literal" || name == "timestamp literal" || name == "time literal" {
					args[0] = samples[1] // The grammar gives them a string.
				}
				e, err := Call(name, args...)
				if err == nil && !hasParam(e) {
					_, err = expr.Compile([]*expr.Expr{e}, &expr.Env{})
				}
				if err != nil && !sqlerr.Is(err, sqlerr.FeatureNotSupported) && sqlerr.From(err).Code[:2] != "22" {
					t.Errorf("%s of %s and %s: %v", name, first.Type, other.Type, err)
					break pairs
				}
			}
		}
	}
}

func hasParam(e *expr.Expr) bool {
	return expr.Contains(e, func(e *expr.Expr) bool { return e.Op == expr.OpParam })
}
