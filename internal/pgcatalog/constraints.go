package pgcatalog

import (
	"slices"

	"streamsql/internal/catalog"
	"streamsql/planner/bind"
)

// constraint is a primary or unique key, which has an index, a foreign key, or else a check.
type constraint struct {
	id       catalog.ID
	name     string
	of       *catalog.Relation
	index    *index
	check    string
	notValid bool
	// foreign refers to the table parent.
	foreign *catalog.ForeignKey
	parent  *catalog.Relation
}

// kind is contype.
func (c *constraint) kind() string {
	if c.index == nil {
		return choose(c.foreign != nil, "f", "c")
	}
	return choose(c.index.primary, "p", "u")
}

func (c *constraint) enforced() bool {
	return c.of.Kind == catalog.StoredTable && (c.foreign == nil || !c.foreign.NotEnforced)
}

// columns returns those of a key of any kind.
func (c *constraint) columns() []int {
	switch {
	case c.index != nil:
		return c.index.Positions()
	case c.foreign != nil:
		return c.foreign.Columns
	}
	return nil
}

// referencedIndex returns the index that a foreign key refers to.
func (o *objects) referencedIndex(c *constraint) *index {
	if c.foreign.Index != 0 {
		return o.indexByID[c.foreign.Index]
	}
	return o.indexes[slices.IndexFunc(o.indexes, func(i *index) bool { return i.of == c.parent && i.primary })]
}

var actionLetters = map[catalog.Action]string{catalog.NoAction: "a", catalog.Restrict: "r", catalog.Cascade: "c", catalog.SetNull: "n", catalog.SetDefault: "d"}

func constraintRows(r *reading) {
	o := r.objects()
	for _, c := range o.constraints {
		values := row{
			"oid": number(c.id), "conname": c.name, "connamespace": number(o.schemas[c.of.Schema]),
			"conrelid": number(c.of.ID), "contype": c.kind(), "conenforced": boolean(c.enforced()), "convalidated": boolean(!c.notValid),
		}
		if c.columns() != nil {
			values["conkey"], values["connoinherit"] = array(each(c.columns(), attnum)), "t"
		}
		if c.index != nil {
			values["conindid"] = number(c.index.ID)
		}
		if key := c.foreign; key != nil {
			values["conindid"], values["confrelid"], values["confkey"] = number(o.referencedIndex(c).ID), number(key.Table), array(each(key.Referenced, attnum))
			values["confupdtype"], values["confdeltype"], values["confmatchtype"] = actionLetters[key.OnUpdate], actionLetters[key.OnDelete], choose(key.MatchFull, "f", "s")
			values["condeferrable"], values["condeferred"] = boolean(key.Deferrable), boolean(key.Deferred)
			values.when(key.Cleared != nil, "confdelsetcols", array(each(key.Cleared, attnum)))
		}
		r.add(values.unlessEmpty("conbin", c.check))
	}
}

func (s *Session) constraintDefinition(c *constraint) string {
	switch {
	case c.index != nil:
		return choose(c.index.primary, "PRIMARY KEY ", "UNIQUE"+c.index.nullsClause()+" ") + columnList(c.of, c.columns())
	case c.foreign != nil:
		return s.foreignKeyDefinition(c)
	}
	return "CHECK (" + c.check + ")" + choose(c.notValid, " NOT VALID", "")
}

func (s *Session) foreignKeyDefinition(c *constraint) string {
	r, parent, key := c.of, c.parent, c.foreign
	return phrase(
		"FOREIGN KEY", columnList(r, key.Columns), "REFERENCES", s.showClass(parent.ID)+columnList(parent, key.Referenced),
		choose(key.MatchFull, "MATCH FULL", ""),
		choose(key.OnUpdate != catalog.NoAction, "ON UPDATE "+string(key.OnUpdate), ""),
		choose(key.OnDelete != catalog.NoAction, "ON DELETE "+string(key.OnDelete), ""), choose(key.Cleared != nil, columnList(r, key.Cleared), ""),
		choose(key.Deferrable, "DEFERRABLE", ""), choose(key.Deferred, "INITIALLY DEFERRED", ""),
		choose(key.NotEnforced, "NOT ENFORCED", choose(key.NotValid, "NOT VALID", "")),
	)
}

// accessibleConstraints are those of the relations that information_schema lists.
func (s *Session) accessibleConstraints() []*constraint {
	rights := s.rights()
	return slices.DeleteFunc(slices.Clone(s.objects().constraints), func(c *constraint) bool { return !isAccessible(rights, c.of) })
}

func tableConstraintRows(r *reading) {
	kinds := map[string]string{"p": "PRIMARY KEY", "u": "UNIQUE", "c": "CHECK", "f": "FOREIGN KEY"}
	for _, c := range r.accessibleConstraints() {
		values := row{"constraint_type": kinds[c.kind()], "enforced": yesOrNo(c.enforced())}
		if key := c.foreign; key != nil {
			values["is_deferrable"], values["initially_deferred"] = yesOrNo(key.Deferrable), yesOrNo(key.Deferred)
		}
		if c.kind() == "u" {
			values["nulls_distinct"] = yesOrNo(c.index.nullsClause() == "")
		}
		r.add(r.inConstraint(r.inTable(values, c.of), c))
	}
}

func keyColumnRows(r *reading) {
	for _, c := range r.accessibleConstraints() {
		for i, position := range c.columns() {
			values := row{"column_name": c.of.Columns[position].Name, "ordinal_position": attnum(i)}
			if c.foreign != nil {
				values["position_in_unique_constraint"] = attnum(slices.Index(r.objects().referencedIndex(c).Columns, c.foreign.Referenced[i]))
			}
			r.add(r.inConstraint(r.inTable(values, c.of), c))
		}
	}
}

// usedColumnRows has, for a foreign key, the columns that it refers to.
func usedColumnRows(r *reading) {
	for _, c := range r.accessibleConstraints() {
		of, columns := c.of, c.columns()
		if c.foreign != nil {
			of, columns = c.parent, c.foreign.Referenced
		}
		for _, position := range columns {
			r.add(r.inConstraint(r.inTable(row{"column_name": of.Columns[position].Name}, of), c))
		}
	}
}

func referentialRows(r *reading) {
	rule := func(action catalog.Action) string {
		return choose(action == catalog.NoAction, "NO ACTION", string(action))
	}
	for _, c := range r.accessibleConstraints() {
		if key := c.foreign; key != nil {
			values := row{"match_option": choose(key.MatchFull, "FULL", "NONE"), "update_rule": rule(key.OnUpdate), "delete_rule": rule(key.OnDelete)}
			if unique := r.objects().referencedIndex(c); unique.primary || unique.Constraint {
				r.naming(values, "unique_constraint", c.parent.Schema, unique.Name)
			}
			r.add(r.inConstraint(values, c))
		}
	}
}

func checkRows(r *reading) {
	for _, c := range r.accessibleConstraints() {
		if c.check != "" {
			r.add(r.inConstraint(row{"check_clause": "(" + c.check + ")"}, c))
		}
	}
}

// checkViolation is how a job meets a CHECK constraint of its table.
var checkViolation = function{
	names: bind.CheckViolation, params: "bool text text", result: "bool", pure: true,
	compute: func(_ *Session, a arguments) (string, error) {
		if a.bool(0) {
			return "t", nil
		}
		return "", bind.ErrCheck(a.text(1), a.text(2))
	},
}
