package session

import (
	"context"
	"fmt"
	"strings"
	"time"

	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

func (c *compiler) explain(tree *ast.Explain) (*compiled, error) {
	var idle []string
	for _, o := range tree.Options {
		switch o.Key {
		case "changelog_mode": // Every line has it.
		case "format":
			if !strings.EqualFold(o.Value, "text") {
				return nil, sqlerr.Unsupported("EXPLAIN in the format %s", o.Value).At(o.Position()).WithHint("Use FORMAT text.")
			}
		case "costs", "buffers", "timing", "summary", "settings", "wal", "memory", "serialize", "generic_plan",
			"estimated_cost", "json_execution_plan", "plan_advice":
			if value := strings.ToLower(o.Value); value != "off" && value != "false" && value != "0" {
				idle = append(idle, fmt.Sprintf("EXPLAIN option %q has no effect here", o.Key))
			}
		default:
			return nil, sqlerr.New(sqlerr.SyntaxError, "unrecognized EXPLAIN option %q", o.Key).At(o.Position())
		}
	}
	if _, endless := tree.Statement.(*ast.Subscribe); endless && tree.Analyze {
		return nil, sqlerr.Unsupported("EXPLAIN ANALYZE of a subscription").
			WithHint("Create a materialized view, and read streamsql.operators.")
	}
	inner, err := c.compile(tree.Statement)
	if err != nil {
		return nil, err
	}
	if inner.explain == nil {
		return nil, sqlerr.Unsupported("EXPLAIN of this statement").At(tree.Statement.Position())
	}
	result := textResult("EXPLAIN", []string{"QUERY PLAN"}, func(ctx context.Context, run call) ([][]string, error) {
		c.notices(idle)
		began := time.Now()
		lines, err := inner.explain(ctx, run)
		if err == nil && tree.Analyze {
			lines, err = analyze(ctx, inner, run, lines, time.Since(began))
		}
		rows := make([][]string, len(lines))
		for i, line := range lines {
			rows[i] = []string{line}
		}
		return rows, err
	})
	result.Parameters = inner.Parameters
	return result, nil
}

// analyze runs a statement, and adds its outcome and its times to the lines of its plan.
func analyze(ctx context.Context, inner *compiled, run call, lines []string, planning time.Duration) ([]string, error) {
	run.results = &rowCounter{}
	began := time.Now()
	tag, err := inner.run(ctx, run)
	return append(lines, "Result: "+tag,
		fmt.Sprintf("Planning Time: %.3f ms", 1000*planning.Seconds()),
		fmt.Sprintf("Execution Time: %.3f ms", 1000*time.Since(began).Seconds())), err
}
