// Package names names calls by their statements, paths and keys, without the values in them.
package names

// A Table names the calls of one relay.
type Table struct{}
