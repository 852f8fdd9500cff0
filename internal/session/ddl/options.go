package ddl

import (
	"maps"
	"slices"

	"streamsql/dyntable"
	"streamsql/dyntable/table"
	"streamsql/internal/catalog"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// The options that this package reads.
const (
	connectorOption = "connector"
	changelogOption = "changelog"
	ttlOption       = "state_ttl"
)

// OptionValues returns the values of a WITH list, as the catalog keeps them.
func OptionValues(options []ast.Option) (map[string]string, error) { return optionValues(nil, options) }

// optionValues returns a copy of base with some options set.
func optionValues(base map[string]string, options []ast.Option) (map[string]string, error) {
	given := map[string]string{}
	for _, o := range options {
		if _, twice := given[o.Key]; twice {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "parameter %q specified more than once", o.Key).At(o.Position())
		}
		switch o.Kind {
		case ast.OptionSecret:
			if dyntable.JobOptions.Has(o.Key) || slices.Contains([]string{connectorOption, changelogOption, table.Retention.Key()}, o.Key) {
				return nil, sqlerr.Unsupported("SECRET as the value of option %q", o.Key).
					WithHint("Only the options of a connector or a format can be secret.").At(o.ValuePos.Position())
			}
			given[o.Key] = catalog.SecretOption(o.Value)
		case ast.OptionList:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "option %q takes one value, not a list", o.Key).At(o.ValuePos.Position())
		case ast.OptionBare:
			given[o.Key] = "true"
		default:
			given[o.Key] = o.Value
		}
	}
	return joinOptions(base, given), nil
}

// joinOptions returns the options of both, with second's value for a key that they share.
func joinOptions(first, second map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// checkNotMeantOutside refuses options without a connector that look like those of an outside table.
func checkNotMeantOutside(options map[string]string) error {
	if _, outside := options[connectorOption]; outside {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if _, near := option.Nearest(key, []string{connectorOption, "path", "format"}); near {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unknown option %q for a stored table", key).
				WithHint("An outside table needs the option '%s'.", connectorOption)
		}
	}
	return nil
}

// changeOptions returns a copy of the options as SET or RESET leaves them.
func (d *draft) changeOptions(options map[string]string, action ast.AlterAction) (map[string]string, error) {
	reset, ok := action.(*ast.ResetOptions)
	if !ok {
		return optionValues(options, action.(*ast.SetOptions).Options)
	}
	options = maps.Clone(options)
	for _, o := range reset.Options {
		if _, set := options[o.Key]; !set {
			d.notice("option %q is not set, skipping", o.Key)
		}
		delete(options, o.Key)
	}
	return options, nil
}

// setJobOptions checks options, and shares them between a job and its materialized view, which may be nil.
func setJobOptions(job *catalog.Job, view *catalog.Relation, options map[string]string) error {
	if err := dyntable.CheckJobOptions(options); err != nil {
		return err
	}
	if view != nil && dyntable.OnFlink(options) {
		return sqlerr.Unsupported("a materialized view with engine = 'flink'").WithHint("Write the result to an outside table, with CREATE JOB.")
	}
	own, rest := option.Set{table.Retention}.Split(options)
	switch {
	case len(own) == 0:
	case view == nil:
		return sqlerr.New(sqlerr.InvalidParameterValue, "option %q does not apply to a job", table.Retention.Key()).
			WithHint("Set it on the table that the job fills.")
	case !view.AppendOnly:
		return sqlerr.Unsupported("%s on a view whose rows can change", table.Retention.Key()).
			WithHint("Use state_ttl, or a condition such as ts > now() - INTERVAL '1 day'.")
	}
	if job.Options = rest; view != nil {
		view.Options = own
	}
	return nil
}
