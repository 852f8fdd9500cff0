package changelog

// Mode is a way to spell changes for the outside world.
type Mode string

// The modes.
const (
	// Append has only inserts, and needs a result that never changes a row.
	Append Mode = "append"
	// Retract sends the old row and then the new one for a change, and fits any result.
	Retract Mode = "retract"
	// Upsert sends only the new row for a change, and needs a key.
	Upsert Mode = "upsert"
)

// Op says what one row of a changelog does.
type Op uint8

// The operations. UpdateBefore is always followed at once by its UpdateAfter.
const (
	Insert Op = iota
	UpdateBefore
	UpdateAfter
	Delete
)

func (o Op) String() string { return [...]string{"+I", "-U", "+U", "-D"}[o] }

// Adds reports whether the row is in the result after the operation.
func (o Op) Adds() bool { return o == Insert || o == UpdateAfter }
