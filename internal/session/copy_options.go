package session

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/changelog/pgtext"
	"streamsql/connectors/format/pgcopy"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// copyOptions are those of one COPY.
type copyOptions struct {
	pgcopy.Options
	binary  bool
	from    bool
	columns []changelog.Column
}

func (c *compiler) copyOptions(tree *ast.Copy, columns []changelog.Column) (copyOptions, error) {
	options := copyOptions{Options: pgcopy.Text(), from: tree.From, columns: columns}
	seen := map[string]bool{}
	for _, o := range tree.Options {
		if seen[o.Key] {
			return options, errRedundantOption(o)
		}
		if seen[o.Key] = true; o.Key != "format" {
			continue
		}
		switch strings.ToLower(o.Value) {
		case "text":
		case "csv":
			options.Options = pgcopy.CSV()
		case "binary":
			options.binary = true
		default:
			return options, sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q not recognized", o.Value).At(o.Position())
		}
	}
	for _, o := range tree.Options {
		if err := options.set(o); err != nil {
			return options, sqlerr.From(err).At(o.Position())
		}
	}
	options.Zone = c.settings.Zone
	return options, options.Check()
}

func (c *copyOptions) set(o ast.Option) (err error) {
	name := strings.ToUpper(o.Key)
	switch o.Key {
	case "format", "freeze": // FREEZE changes only how PostgreSQL stores the rows.
		return nil
	case "encoding":
		if value := strings.ToUpper(o.Value); value != "UTF8" && value != "UTF-8" {
			return sqlerr.Unsupported("the encoding %q", o.Value).WithHint("Convert the data to UTF8.")
		}
		return nil
	case "on_error":
		if !strings.EqualFold(o.Value, "stop") {
			return sqlerr.Unsupported("COPY with ON_ERROR %s", o.Value).WithHint("Read the file as an outside table, in a job with on_error = 'skip'.")
		}
		return nil
	case "default", "reject_limit", "log_verbosity":
		return sqlerr.Unsupported("the COPY option %s", name)
	case "null":
		c.Null = o.Value
	case "delimiter":
		c.Delimiter, err = singleByte(o)
	case "quote":
		c.Quote, err = singleByte(o)
	case "escape":
		c.Escape, err = singleByte(o)
	case "header":
		c.Header, err = c.header(o)
	case "force_quote":
		c.ForceQuote, err = c.positions(o, false)
	case "force_not_null":
		c.ForceNotNull, err = c.positions(o, true)
	case "force_null":
		c.ForceNull, err = c.positions(o, true)
	default:
		return sqlerr.New(sqlerr.SyntaxError, "option %q not recognized", o.Key)
	}
	if c.binary {
		return sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", name)
	}
	return err
}

func singleByte(o ast.Option) (byte, error) {
	if len(o.Value) != 1 {
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s must be a single one-byte character", o.Key)
	}
	return o.Value[0], nil
}

func (c *copyOptions) header(o ast.Option) (pgcopy.Header, error) {
	switch on, isBool := pgtext.ParseBool([]byte(o.Value)); {
	case on || o.Kind == ast.OptionBare:
		return pgcopy.HasHeader, nil
	case isBool:
		return pgcopy.NoHeader, nil
	case !strings.EqualFold(o.Value, "match"):
		return 0, sqlerr.New(sqlerr.SyntaxError, `header requires a Boolean value or "match"`)
	case !c.from:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	}
	return pgcopy.MatchHeader, nil
}

// positions returns the columns that an option of COPY FROM, or else of COPY TO, names.
func (c *copyOptions) positions(o ast.Option, from bool) (positions []int, _ error) {
	name := strings.ToUpper(o.Key)
	switch {
	case from != c.from:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s cannot be used in this direction", name)
	case o.Value == "*":
		for i := range c.columns {
			positions = append(positions, i)
		}
	case o.Kind != ast.OptionList:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "argument to option %q must be a list of column names", o.Key)
	}
	for _, column := range o.List {
		i := slices.IndexFunc(c.columns, func(c changelog.Column) bool { return c.Name == column.Name })
		if i < 0 {
			return nil, sqlerr.New(sqlerr.InvalidColumnReference, "%s column %q not referenced by COPY", name, column.Name)
		}
		positions = append(positions, i)
	}
	return positions, nil
}
