package ddl

import (
	"slices"

	"streamsql/changelog"
	"streamsql/internal/catalog"
	"streamsql/internal/sqlerr"
	"streamsql/parser/ast"
)

// What LIKE does with one part of the other table's definition.
const (
	including   = "including"
	excluding   = "excluding"
	overwriting = "overwriting"
)

// likeAction returns what a LIKE says of a part. PostgreSQL's form copies only what
// it is asked for. Flink's copies everything, and lets the statement's options win.
func likeAction(like ast.Like, part string) string {
	action := excluding
	switch {
	case like.Trailing && part == "options":
		action = overwriting
	case like.Trailing:
		action = including
	}
	for _, o := range like.Options {
		// PostgreSQL's INCLUDING ALL copies no options: the new table is a stored one.
		if o.What == part || o.What == "all" && (like.Trailing || !slices.Contains([]string{"options", "metadata", "partitions"}, part)) {
			action = o.Action
		}
	}
	return action
}

func (d *draft) copyLike(def *definition, like ast.Like) error {
	from, err := d.Bind.Relation(like.Table)
	if err == nil {
		err = d.permit(from.ID, catalog.MaySelect)
	}
	if err != nil {
		return err
	}
	if err := def.copyColumns(d.catalog, from, like); err != nil {
		return err
	}
	if err := def.copyConstraints(from, like); err != nil {
		return err
	}
	if len(def.columns) > maxColumns {
		return errTooManyColumns
	}
	if action := likeAction(like, "watermarks"); from.Watermark != nil && action != excluding {
		source, err := reparse(&from.Watermark.Expr)
		switch {
		case err != nil:
			return err
		case def.watermark == nil:
			def.watermark = &ast.Watermark{Column: identsOf(from, from.Watermark.Column)[0], Expr: *source}
		case action == including:
			return likeClash(like, "a watermark", "WATERMARKS")
		}
	}
	if def.partitionedBy == nil && likeAction(like, "partitions") != excluding {
		def.partitionedBy = identsOf(from, from.PartitionedBy...)
	}
	if action := likeAction(like, "options"); action != excluding {
		for key := range from.Options {
			if _, set := def.options[key]; set && action == including {
				return likeClash(like, "the option '"+key+"'", "OPTIONS")
			}
		}
		def.options = joinOptions(from.Options, def.options)
	}
	return nil
}

func likeClash(like ast.Like, what, part string) error {
	return sqlerr.New(sqlerr.InvalidTableDefinition, "table %q has %s already", like.Table.Name, what).
		WithHint("Add (OVERWRITING %s) or (EXCLUDING %[1]s) to LIKE.", part).At(like.Position())
}

func (def *definition) copyColumns(definitions *catalog.Catalog, from *catalog.Relation, like ast.Like) (err error) {
	var copied []column
	for position, old := range from.Columns {
		c := column{Pos: like.Pos, Column: catalog.Column{Column: old.Column, NotNull: old.NotNull}}
		if likeAction(like, "comments") != excluding {
			c.Comment = old.Comment
		}
		action := including
		switch {
		case old.Dropped:
			continue
		case old.Computed != nil:
			if action = likeAction(like, "generated"); action != excluding {
				c.declared, c.Type = &old.Type, changelog.Type{}
				c.computed, err = reparse(old.Computed)
			}
		case old.Metadata != "":
			if action = likeAction(like, "metadata"); action != excluding {
				c.Metadata, c.Virtual = old.Metadata, old.Virtual
			}
		case old.Identity != "":
			if likeAction(like, "identity") != excluding {
				c.Identity, c.sequence = old.Identity, identityOptions(*definitions.SequenceOf(from.ID, position).Sequence)
			}
		case likeAction(like, "defaults") != excluding:
			c.initial, err = reparse(old.Default)
		}
		switch own := def.columnIndex(c.Name); {
		case err != nil:
			return err
		case action == overwriting && own >= like.Before:
			copied = append(copied, def.columns[own])
			def.columns = slices.Delete(def.columns, own, own+1)
		case action != excluding || !like.Trailing: // PostgreSQL makes an ordinary column of an excluded one.
			copied = append(copied, c)
		}
	}
	def.columns = slices.Insert(def.columns, min(like.Before, len(def.columns)), copied...)
	return nil
}

func (def *definition) copyConstraints(from *catalog.Relation, like ast.Like) error {
	constraints, indexes := likeAction(like, "constraints") != excluding, likeAction(like, "indexes") != excluding
	for _, check := range from.Checks {
		source, err := reparse(&check.Expr)
		if err != nil {
			return err
		}
		if constraints {
			def.constraints = append(def.constraints, ast.Constraint{Pos: like.Pos, Kind: ast.Check, Name: ast.Ident{Name: check.Name}, Check: source})
		}
	}
	// To Flink a key is a constraint, and to PostgreSQL an index.
	if !indexes || like.Trailing && !constraints {
		return nil
	}
	if from.KeyName != "" {
		def.constraints = append(def.constraints, ast.Constraint{Pos: like.Pos, Kind: ast.PrimaryKey, Columns: identsOf(from, from.Key...)})
	}
	for _, index := range from.Indexes {
		var names []ast.Ident
		if index.Constraint {
			names = identsOf(from, index.Positions()...)
		}
		switch {
		case index.Primary:
			def.constraints = append(def.constraints, ast.Constraint{Pos: like.Pos, Kind: ast.PrimaryKey, Columns: names})
		case index.Implicit, like.Trailing && def.options[connectorOption] != "":
		case index.Constraint:
			def.constraints = append(def.constraints, ast.Constraint{Pos: like.Pos, Kind: ast.Unique, Columns: names, NullsNotDistinct: index.Derived != nil})
		default:
			copied, err := indexSource(from, index)
			if err != nil {
				return err
			}
			def.indexes = append(def.indexes, copied)
		}
	}
	return nil
}

func identsOf(r *catalog.Relation, positions ...int) (names []ast.Ident) {
	for _, position := range positions {
		names = append(names, ast.Ident{Name: r.Columns[position].Name, Spelling: r.Columns[position].Label()})
	}
	return names
}
