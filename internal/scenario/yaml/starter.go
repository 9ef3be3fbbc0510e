package yaml

import _ "embed" // for the starter file

//go:embed starter.yaml
var starter string

// Starter returns a commented scenario file that runs once its command and URL are filled in.
func Starter() string { return starter }
