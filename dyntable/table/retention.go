package table

import "streamsql/internal/option"

// Retention is the option that [Table.Expire] serves.
var Retention = option.Duration(RetentionOption, "How long an append-only table or view keeps a row, from its arrival.")
