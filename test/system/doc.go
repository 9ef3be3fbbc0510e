// Package system tests the whole product as its users run it: real binaries, cgroups and time.
// The tests are opt-in, and each ends with a check that its runs left nothing behind.
package system
