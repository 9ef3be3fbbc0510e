// Package guest holds the tests that the QEMU suite runs inside its guests. They change cgroups
// and units that are not ours, so they are for a machine that is thrown away.
package guest
