package changelog

import "streamsql/internal/sqlerr"

// MaxValueBytes limits a value that is computed.
const MaxValueBytes = 256 << 20

// ErrTooLarge is the error for a value of more than MaxValueBytes.
var ErrTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large").WithDetail("A value may have 256 MB.")
