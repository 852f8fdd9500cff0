package physical

import (
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/dyntable/expr"
	_ "streamsql/dyntable/expr/function"
)

func TestShiftByMonthsIsUndone(t *testing.T) {
	env := &expr.Env{Zone: time.UTC}
	for _, c := range []struct{ value, operator, amount, want string }{
		{"2023-01-28 12:00", "-", "1 month", "2023-02-28 12:00"},
		{"2023-01-30 12:00", "-", "1 month", "2023-03-01 00:00"},
		{"2024-02-29 12:00", "-", "1 year", "2025-03-01 00:00"},
		{"2023-03-31 12:00", "+", "1 month", "2023-03-01 00:00"},
		{"2023-01-30 12:00", "-", "30 days", "2023-03-01 12:00"},
	} {
		value, amount := converted(expr.Text(c.value), changelog.TimestampTZ.Type()), converted(expr.Text(c.amount), changelog.Interval.Type())
		got, err := expr.Value(unshifted(value, c.operator, expr.Fold(amount, env)), env)
		if err != nil {
			t.Fatal(err)
		}
		if got := time.UnixMicro(got.Words[0]).UTC().Format("2006-01-02 15:04"); got != c.want {
			t.Errorf("now() %s %s reaches %s at %s, want %s", c.operator, c.amount, c.value, got, c.want)
		}
	}
}
