// Package rowwise holds the operators whose output for a row depends on no other row: filters,
// projections, table functions and their kin. Only [NewExpire] and [Remember] keep state.
package rowwise
