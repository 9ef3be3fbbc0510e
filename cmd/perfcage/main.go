// Perfcage runs a system under a CPU and memory cap, loads it, and holds it to its SLOs.
// Run perfcage --help for its commands.
package main

import (
	"os"

	"github.com/perfcage/perfcage/internal/cli"
)

func main() { os.Exit(cli.Main()) }
