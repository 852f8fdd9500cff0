package catalog

import "streamsql/internal/sqlerr"

// ErrRedefined is the error of work that was planned for definitions which have changed since.
var ErrRedefined = sqlerr.New(sqlerr.SerializationFailure, "a table or view was created, dropped or restarted while it was being read").
	WithHint("Try again.")
