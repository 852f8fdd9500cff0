package session

import (
	"context"
	"fmt"
	"strings"
	"time"

	"streamsql/dyntable/query"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
	"streamsql/planner"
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
			WithHint("Create a materialized view, and use EXPLAIN ANALYZE MATERIALIZED VIEW.")
	}
	if job, ok := tree.Statement.(*ast.NamedJob); ok {
		return c.planResult(idle, func(ctx context.Context, _ call) ([]string, error) {
			return c.system(ctx).ExplainJob(job.Name, tree.Analyze)
		}), nil
	}
	inner, err := c.compile(tree.Statement)
	if err != nil {
		return nil, err
	}
	if inner.explain == nil {
		return nil, sqlerr.Unsupported("EXPLAIN of this statement").At(tree.Statement.Position())
	}
	result := c.planResult(idle, func(ctx context.Context, run call) ([]string, error) {
		began := time.Now()
		lines, err := inner.explain(ctx, run)
		if err == nil && tree.Analyze {
			return c.analyze(ctx, inner, run, lines, time.Since(began))
		}
		return lines, err
	})
	result.Parameters = inner.Parameters
	return result, nil
}

// planResult returns a statement that sends some notices, and then the lines of a plan.
func (c *compiler) planResult(notices []string, explain func(context.Context, call) ([]string, error)) *compiled {
	return textResult("EXPLAIN", []string{"QUERY PLAN"}, func(ctx context.Context, run call) ([][]string, error) {
		c.notices(notices)
		lines, err := explain(ctx, run)
		rows := make([][]string, len(lines))
		for i, line := range lines {
			rows[i] = []string{line}
		}
		return rows, err
	})
}

// analyze runs a statement, and adds its operators' work, its outcome and its times to the lines of its plan.
func (c *compiler) analyze(ctx context.Context, inner *compiled, run call, lines []string, planning time.Duration) ([]string, error) {
	run.results, c.profile = unwanted{}, &query.Profile{}
	defer func() { c.profile = nil }()
	began := time.Now()
	tag, err := inner.run(ctx, run)
	took := time.Since(began)
	if c.profile.Plan != nil {
		lines = planner.Explain(c.profile.Plan, c.newCompiler(c.catalog(), nil).relation, c.profile.Note)
	}
	return append(lines, "Result: "+tag,
		fmt.Sprintf("Planning Time: %.3f ms", 1000*planning.Seconds()),
		fmt.Sprintf("Execution Time: %.3f ms", 1000*took.Seconds())), err
}
