// Package version names this build of perfcage.
package version

import "runtime/debug"

const module = "github.com/perfcage/perfcage"

// release is set by the linker in a release archive.
var release string

// String is the release, or else the module's version, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
