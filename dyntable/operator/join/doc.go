// Package join holds the joins: regular, interval, window, threshold, temporal and lookup.
//
// They differ in which rows they keep, and for how long. All but the threshold join hand the
// rows that agree on the keys to a pairer, which tests the condition and emits the result.
package join
