// Package group holds the operators that put rows into groups and windows, and aggregate them.
//
// A tumbling, hopping, cumulating or count window adds its columns to each row, and an aggregate
// then groups by them. Overlapping windows are instead aggregated by slice, and a slide merges the
// slices. Sessions move their bounds as rows come, and so fold their own.
package group
