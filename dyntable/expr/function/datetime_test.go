package function

import (
	"testing"
	"time"

	"streamsql/changelog"
	"streamsql/changelog/datetime"
	"streamsql/dyntable/expr"
)

func BenchmarkTimestampFunctions(b *testing.B) {
	batch := changelog.NewBatch(types{tTimestamp.Type})
	for i := range int64(changelog.BatchRows) {
		batch.Cols[0].AppendInt(1715000000*datetime.Second + i*100)
		batch.EndRow(1)
	}
	ts := expr.Column(0, tTimestamp.Type)
	for name, args := range map[string][]*expr.Expr{
		"date_format": {ts, expr.Literal("yyyy-MM-dd HH:mm")},
		"to_char":     {ts, expr.Literal("YYYY-MM-DD HH24:MI:SS.US")},
		"hour":        {ts},
		"+":           {ts, expr.Literal("10 seconds")},
		"extract":     {expr.Literal("month"), ts},
		"date_trunc":  {expr.Literal("minute"), ts},
	} {
		b.Run(name, func(b *testing.B) {
			call, err := expr.Call(name, args...)
			if err != nil {
				b.Fatal(err)
			}
			evaluator, err := expr.Compile([]*expr.Expr{call}, &expr.Env{Zone: time.UTC})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				evaluator.Eval(batch)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len()), "ns/row")
		})
	}
}
