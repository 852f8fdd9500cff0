package ast

// Isolation is a transaction's level, as SHOW prints it. It is empty if not given.
type Isolation string

// The isolation levels.
const (
	ReadUncommitted Isolation = "read uncommitted"
	ReadCommitted   Isolation = "read committed"
	RepeatableRead  Isolation = "repeatable read"
	Serializable    Isolation = "serializable"
)

// TransactionModes are those of BEGIN and SET TRANSACTION.
type TransactionModes struct {
	Isolation Isolation
	// At most one of ReadOnly and ReadWrite is set.
	ReadOnly, ReadWrite bool
	Deferrable          bool
}

// Begin is BEGIN, or START TRANSACTION if Start is set.
type Begin struct {
	Source
	Start bool
	Modes TransactionModes
}

// Commit is COMMIT or END.
type Commit struct {
	Source
	Chain bool
}

// Rollback is ROLLBACK or ABORT.
type Rollback struct {
	Source
	Chain bool
}

// Savepoint is SAVEPOINT name, within a transaction.
type Savepoint struct {
	Source
	Name Ident
}

// Release is RELEASE SAVEPOINT.
type Release struct {
	Source
	Name Ident
}

// RollbackTo is ROLLBACK TO SAVEPOINT.
type RollbackTo struct {
	Source
	Name Ident
}

// SetTransaction is SET TRANSACTION, or SET SESSION CHARACTERISTICS AS
// TRANSACTION if Session is set.
type SetTransaction struct {
	Source
	Session bool
	Modes   TransactionModes
}

// Set changes a setting. SET TIME ZONE, NAMES, SCHEMA, ROLE and SESSION
// AUTHORIZATION arrive as timezone, client_encoding, search_path, role and
// session_authorization; Flink's USE name as search_path.
type Set struct {
	Source
	// Name is in lower case.
	Name string
	// Values are strings' contents, numbers and folded words. It is empty for DEFAULT.
	Values []string
	Local  bool
	// Quoted is set for Flink's SET 'key' = 'value'.
	Quoted bool
}

// Reset is RESET. Name is empty for RESET ALL.
type Reset struct {
	Source
	Name string
}

// Show prints a setting. Name is empty for SHOW ALL and Flink's bare SET.
type Show struct {
	Source
	Name string
}

// ShowObjects lists a class of objects.
type ShowObjects struct {
	Source
	// What is "tables", "views", "materialized views", "sources", "sinks", "jobs",
	// "watermarks", "savepoints", "checkpoints", "secrets", "indexes", "functions",
	// "schemas", "databases" or "catalogs".
	What string
	// From is the name after FROM or IN.
	From *Name
	// Like is the pattern that names must match, by LikeOperator ("~~" and kin).
	Like         *Literal
	LikeOperator string
}

// ShowCreate is SHOW CREATE. Kind is empty if none was written.
type ShowCreate struct {
	Source
	Kind ObjectKind
	Name Name
}

// Describe is DESCRIBE name, or SHOW COLUMNS FROM name.
type Describe struct {
	Source
	Name Name
}

// Prepare is PREPARE.
type Prepare struct {
	Source
	Name      Ident
	Types     []*Type
	Statement Statement
}

// Execute runs a prepared statement.
type Execute struct {
	Source
	Name Ident
	Args []Expr
}

// Deallocate is DEALLOCATE. Name is empty for ALL.
type Deallocate struct {
	Source
	Name Ident
}

// Declare is DECLARE ... CURSOR.
type Declare struct {
	Source
	Name                 Ident
	Binary, Scroll, Hold bool
	// Statement is a *QueryStatement or a *Subscribe.
	Statement Statement
}

// Direction is how FETCH and MOVE read their count.
type Direction uint8

// The directions. NEXT and PRIOR are Forward and Backward by 1; FIRST and LAST
// are Absolute 1 and -1.
const (
	Forward Direction = iota
	Backward
	Absolute
	Relative
)

// Fetch is FETCH, or MOVE if Move is set.
type Fetch struct {
	Source
	Move      bool
	Cursor    Ident
	Direction Direction
	Count     int64
	// All replaces Count.
	All     bool
	Options []Option
}

// Close closes a cursor. Cursor is empty for ALL.
type Close struct {
	Source
	Cursor Ident
}

// Discard is DISCARD.
type Discard struct {
	Source
	// What is "ALL", "PLANS", "SEQUENCES" or "TEMP".
	What string
}

// Unlisten is UNLISTEN, which connection pools send. Channel is empty for *.
type Unlisten struct {
	Source
	Channel Ident
}

// Maintain is VACUUM, or ANALYZE if Vacuum is clear.
type Maintain struct {
	Source
	Vacuum  bool
	Options []Option
	Tables  []Name
}

// Checkpoint is CHECKPOINT.
type Checkpoint struct{ Source }
