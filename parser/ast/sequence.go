package ast

// CreateSequence is CREATE SEQUENCE.
type CreateSequence struct {
	Source
	Name                   Name
	Temporary, IfNotExists bool
	Options                SequenceOptions
}

// SequenceOptions are those of a sequence or an identity column. Nil is one that is not given.
type SequenceOptions struct {
	Type                                       *Type
	Increment, Min, Max, Start, Cache, Restart *int64
	// NoMin and NoMax ask for the default bounds. Restarts is RESTART, with or without a value.
	NoMin, NoMax, Restarts bool
	Cycle                  *bool
	// OwnedBy is the table of OWNED BY, and Column its column. Disowned is OWNED BY NONE.
	OwnedBy  *Name
	Column   Ident
	Disowned bool
	// Name is an identity column's SEQUENCE NAME.
	Name *Name
}

// SetSequence is ALTER SEQUENCE with options.
type SetSequence struct {
	Pos
	Options SequenceOptions
}

// SetIdentity is ALTER COLUMN with ADD GENERATED, or else with SET GENERATED, RESTART or a sequence's option.
type SetIdentity struct {
	Pos
	Column Ident
	Add    bool
	// Identity is as in [ColumnDef].
	Identity string
	Options  SequenceOptions
}

// DropIdentity is ALTER COLUMN DROP IDENTITY.
type DropIdentity struct {
	Pos
	Column   Ident
	IfExists bool
}

func (*SetSequence) alterAction()  {}
func (*SetIdentity) alterAction()  {}
func (*DropIdentity) alterAction() {}
