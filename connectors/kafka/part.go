package kafka

import (
	"slices"
	"strings"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/option"
	"streamsql/internal/sqlerr"
)

// part is the key or the value of a table's records.
type part struct {
	// name is "key" or "value", and prefix begins the options of its format.
	name, prefix string
	format       format.Format
	codec        format.Codec
	// columns are the positions in the table of those that it carries.
	columns []int
}

// findFormats finds the formats that the options name, and returns the options that those take.
func (t *table) findFormats(formats format.Registry) (all option.Set, err error) {
	find := func(o *option.Option[string], name, prefix string) *part {
		if !o.IsSet(t.Options) || err != nil {
			return nil
		}
		p := &part{name: name, prefix: prefix}
		if p.format, err = formats.Find(o.Get(t.Options)); err == nil {
			all = append(all, p.format.Options().Prefixed(prefix)...)
		}
		return p
	}
	t.key, t.value = find(keyFormat, "key", "key."), find(valueFormat, "value", "value.")
	switch {
	case err != nil:
	case t.upsert && (t.key == nil || t.value == nil):
		err = invalid("the options %q and %q are required", keyFormat.Key(), valueFormat.Key())
	case !t.upsert && plainFormat.IsSet(t.Options) == (t.value != nil):
		err = invalid("exactly one of the options %q and %q is required", plainFormat.Key(), valueFormat.Key())
	case t.value == nil:
		t.value = find(plainFormat, "value", "")
	}
	return all, err
}

func (t *table) parts() []*part {
	if t.key == nil {
		return []*part{t.value}
	}
	return []*part{t.key, t.value}
}

func (t *table) eachRemote(do func(format.Remote) error) error {
	for _, p := range t.parts() {
		if remote, ok := p.codec.(format.Remote); ok {
			if err := do(remote); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyColumns returns the positions of the columns of the records' key.
func (t *table) keyColumns() (positions []int, err error) {
	switch {
	case t.upsert && len(t.PrimaryKey) == 0:
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "table %q needs a PRIMARY KEY, which is the key of its records", t.Name)
	case t.upsert:
		return t.PrimaryKey, nil
	case (t.key != nil) != keyFields.IsSet(t.Options):
		return nil, invalid("the options %q and %q go together", keyFormat.Key(), keyFields.Key())
	case t.key == nil:
		return nil, nil
	}
	for name := range strings.SplitSeq(keyFields.Get(t.Options), ";") {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(t.Columns, func(c changelog.Column) bool { return c.Label() == name })
		if i < 0 {
			i = slices.IndexFunc(t.Columns, func(c changelog.Column) bool { return c.Name == strings.ToLower(name) })
		}
		if i < 0 || slices.Contains(positions, i) {
			return nil, keyFields.Invalid("%q is not one of the table's ordinary columns, or is named twice", name)
		}
		positions = append(positions, i)
	}
	return positions, nil
}

// fitFormats deals the columns out to the key and the value.
func (t *table) fitFormats() error {
	key, err := t.keyColumns()
	if err != nil {
		return err
	}
	whole := valueInclude.Get(t.Options) == "ALL"
	switch {
	case t.key == nil && !whole:
		return valueInclude.Invalid("there is no %q", keyFormat.Key())
	case keyPrefix.Get(t.Options) != "" && whole:
		return keyPrefix.Invalid("it needs '%s' = 'EXCEPT_KEY'", valueInclude.Key())
	case t.key != nil:
		t.key.columns = key
	}
	for i := range t.Columns {
		if whole || !slices.Contains(key, i) {
			t.value.columns = append(t.value.columns, i)
		}
	}
	for _, p := range t.parts() {
		if err := t.fit(p); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) fit(p *part) (err error) {
	schema := t.SchemaOf(p.columns)
	schema.Options, schema.Messages = option.Values{}, true
	if topic := t.onlyTopic(); topic != "" {
		schema.Subject = topic + "-" + p.name
	}
	for key, value := range t.Options {
		if bare, ok := strings.CutPrefix(key, p.prefix); ok {
			schema.Options[bare] = value
		}
	}
	if prefix := keyPrefix.Get(t.Options); p == t.key && prefix != "" {
		for i := range schema.Columns {
			column := &schema.Columns[i]
			label := column.Label()
			if len(label) <= len(prefix) || !strings.EqualFold(label[:len(prefix)], prefix) {
				return keyPrefix.Invalid("the name of column %q does not begin with it", label)
			}
			column.Spelling, column.Name = label[len(prefix):], strings.ToLower(label[len(prefix):])
		}
	}
	if len(schema.Columns) == 0 {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "table %q has no column for the values of its records to hold", t.Name)
	}
	if p.codec, err = p.format.Codec(schema); err == nil && p.codec.Traits().Updating && (t.upsert || p == t.key) {
		return invalid("option %q must name a format of plain rows, not of changes", p.prefix+"format")
	}
	return err
}
