// Package qemu boots a Debian kernel under software emulation, to test the cgroup set-ups that the
// machine at hand does not have. It tests behaviour, never timing. The cases are the lines of
// testdata/*.sh that start with "check".
package qemu
