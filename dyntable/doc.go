// Package dyntable is the engine: stored tables, materialized views, jobs and
// subscriptions, and the transactions that read and write them.
//
// An [Engine] is safe for concurrent use. [Engine.Apply] changes what exists, a
// [Tx] runs one-off plans and writes rows, and [Engine.Subscribe] follows a plan's changes.
//
// # Epochs
//
// Commits and steps are numbered from one clock. Each stored table and view has a log
// of its changes by epoch, and each job has a cursor: the epoch up to which it has
// taken in the logs of its inputs. A job runs on a goroutine of its own, and may cover
// many epochs in one step. Whoever needs it at an exact epoch, be that a reader or a
// job downstream, demands a cut there, of it and of all the jobs that feed it. Cuts
// are only demanded at the newest epoch, so no job can have passed one.
//
// # What survives a crash
//
// A commit is durable in its tables' logs before it becomes visible. A job stores its
// cursor, state, views, source positions and sinks' receipts in one write, and only
// after the jobs that feed it have stored all that it has seen of them. Recovery loads
// each checkpoint, and the jobs catch up from the logs as they would at any other time.
package dyntable
