// Package security tests, through the wire, who may connect and what they may do,
// that passwords stay hidden, and that one client cannot harm the others.
package security
