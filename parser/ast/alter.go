package ast

// Alter is ALTER on an object of any kind. The parser has not checked that each
// action suits the kind.
type Alter struct {
	Source
	Kind     ObjectKind
	Object   Object
	IfExists bool
	Actions  []AlterAction
}

// AlterAction is one change in an Alter.
type AlterAction interface {
	Node
	alterAction()
}

// AddColumn is ADD COLUMN.
type AddColumn struct {
	Pos
	Column ColumnDef
	// Constraints are the keys and checks that were written on the column.
	Constraints []Constraint
	IfNotExists bool
}

// DropColumn is DROP COLUMN.
type DropColumn struct {
	Pos
	Column            Ident
	IfExists, Cascade bool
}

// RenameColumn is RENAME COLUMN.
type RenameColumn struct {
	Pos
	Column, To Ident
}

// SetDefault is ALTER COLUMN SET DEFAULT, or DROP DEFAULT if Default is nil.
type SetDefault struct {
	Pos
	Column  Ident
	Default *SourceExpr
}

// SetNotNull is ALTER COLUMN SET NOT NULL, or DROP NOT NULL if NotNull is clear.
type SetNotNull struct {
	Pos
	Column  Ident
	NotNull bool
}

// SetType is ALTER COLUMN TYPE.
type SetType struct {
	Pos
	Column Ident
	Type   *Type
	Using  Expr
}

// AddConstraint is ADD with a key or a check.
type AddConstraint struct {
	Pos
	Constraint Constraint
}

// DropConstraint is DROP CONSTRAINT. Name is empty for Flink's DROP PRIMARY KEY.
type DropConstraint struct {
	Pos
	Name              Ident
	IfExists, Cascade bool
}

// RenameConstraint is RENAME CONSTRAINT.
type RenameConstraint struct {
	Pos
	Name, To Ident
}

// AlterConstraint is ALTER CONSTRAINT, which sets when a foreign key is checked.
type AlterConstraint struct {
	Pos
	Name                 Ident
	Deferrable, Deferred bool
}

// ValidateConstraint is VALIDATE CONSTRAINT.
type ValidateConstraint struct {
	Pos
	Name Ident
}

// SetWatermark is Flink's ADD or MODIFY WATERMARK, or DROP WATERMARK if
// Watermark is nil.
type SetWatermark struct {
	Pos
	Watermark *Watermark
}

// Rename is RENAME TO.
type Rename struct {
	Pos
	To Ident
}

// SetSchema is SET SCHEMA.
type SetSchema struct {
	Pos
	Schema Ident
}

// SetOwner is OWNER TO.
type SetOwner struct {
	Pos
	Owner Ident
}

// SetOptions is SET (...).
type SetOptions struct {
	Pos
	Options []Option
}

// ResetOptions is RESET (...). The options have only keys.
type ResetOptions struct {
	Pos
	Options []Option
}

// SetSecret is ALTER SECRET name AS 'value'.
type SetSecret struct {
	Pos
	Value string
}

// Pause is PAUSE.
type Pause struct{ Pos }

// Resume is RESUME.
type Resume struct{ Pos }

// Resnapshot is RESNAPSHOT.
type Resnapshot struct{ Pos }

func (*AddColumn) alterAction()          {}
func (*DropColumn) alterAction()         {}
func (*RenameColumn) alterAction()       {}
func (*SetDefault) alterAction()         {}
func (*SetNotNull) alterAction()         {}
func (*SetType) alterAction()            {}
func (*AddConstraint) alterAction()      {}
func (*DropConstraint) alterAction()     {}
func (*SetWatermark) alterAction()       {}
func (*Rename) alterAction()             {}
func (*SetSchema) alterAction()          {}
func (*SetOwner) alterAction()           {}
func (*SetOptions) alterAction()         {}
func (*ResetOptions) alterAction()       {}
func (*SetSecret) alterAction()          {}
func (*Pause) alterAction()              {}
func (*Resnapshot) alterAction()         {}
func (*Resume) alterAction()             {}
func (*RenameConstraint) alterAction()   {}
func (*ValidateConstraint) alterAction() {}
func (*AlterConstraint) alterAction()    {}
