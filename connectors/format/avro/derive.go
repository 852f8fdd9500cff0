package avro

import (
	"encoding/json"
	"regexp"
	"slices"

	"streamsql/changelog"
	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// deriver makes the schema that Flink does for a table, so that either can take over from the other.
type deriver struct {
	// legacy writes a timestamp without a zone as an instant.
	legacy bool
	// badName is a column or field whose name Avro does not allow.
	badName string
}

var validName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func (d *deriver) schemaOf(s format.Schema) (string, error) {
	root, space := d.record("record", s.Columns, s.NotNull), "org.apache.flink.avro.generated"
	root.Namespace = &space
	text, err := json.Marshal(root)
	return string(text), err
}

// nameError says why the schema cannot be shown to others, if it cannot.
func (d *deriver) nameError() error {
	if d.badName == "" {
		return nil
	}
	return sqlerr.New(sqlerr.InvalidName, "%q cannot be the name of a field in Avro", d.badName).WithHint("Use only ASCII letters, digits and underscores.")
}

func plain(k kind) *definition { return &definition{reference: kindNames[k]} }

func logical(k kind, name string) *definition { return &definition{Type: plain(k), LogicalType: name} }

func nullable(d *definition) *definition {
	return &definition{branches: []definition{*plain(null), *d}}
}

func (d *deriver) record(name string, columns []changelog.Column, notNull []int) *definition {
	r := &definition{Type: plain(record), Name: name}
	for i, c := range columns {
		f := field{Name: c.Label(), Type: *d.typeOf(name+"_"+c.Label(), c.Type)}
		if !slices.Contains(notNull, i) {
			f.Type, f.Default = *nullable(&f.Type), json.RawMessage("null")
		}
		if r.Fields = append(r.Fields, f); !validName.MatchString(f.Name) {
			d.badName = f.Name
		}
	}
	return r
}

func (d *deriver) typeOf(name string, t changelog.Type) *definition {
	unit, clock := "micros", long
	if t.Modified && t.Precision <= 3 {
		unit, clock = "millis", int32Kind
	}
	switch t.Kind {
	case changelog.Bool:
		return plain(boolean)
	case changelog.Int2, changelog.Int4:
		return plain(int32Kind)
	case changelog.Int8:
		return plain(long)
	case changelog.Float4:
		return plain(float)
	case changelog.Float8:
		return plain(double)
	case changelog.Bytea:
		return plain(bytesKind)
	case changelog.Numeric:
		if t.Modified && t.Scale >= 0 && t.Scale <= t.Precision {
			return &definition{Type: plain(bytesKind), LogicalType: "decimal", Precision: int(t.Precision), Scale: int(t.Scale)}
		}
	case changelog.UUID:
		return logical(stringKind, "uuid")
	case changelog.Date:
		return logical(int32Kind, "date")
	case changelog.Time:
		return logical(clock, "time-"+unit)
	case changelog.Timestamp, changelog.TimestampTZ:
		if t.Kind == changelog.Timestamp && !d.legacy {
			return logical(long, "local-timestamp-"+unit)
		}
		return logical(long, "timestamp-"+unit)
	case changelog.Array:
		return &definition{Type: plain(array), Items: nullable(d.typeOf(name, t.Elem()))}
	case changelog.Map:
		return &definition{Type: plain(mapKind), Values: nullable(d.typeOf(name, t.Elem()))}
	case changelog.Row:
		return d.record(name, t.Fields, nil)
	}
	return plain(stringKind)
}
