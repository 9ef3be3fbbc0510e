package render

import (
	"os"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
)

// settings are the variables that shape a run. They are listed, not matched by prefix, because a
// variable of the user's could be a secret.
var settings = []string{
	"PERF_RUN", "PERF_RUN_SHORT", "PERF_BASE_REF", "PERF_CPU", "PERF_MEM", "PERF_SLO_MULTIPLIER", "PERF_UNCAPPED", "PERF_STRICT",
	"PERF_N", "PERF_C", "PERF_EXECUTOR_COUNT", "PERF_IO_READS", "PERF_WORKERS",
}

// Command is a shell line that runs words with the settings that this program has.
func Command(words ...string) string {
	var parts []string
	for _, name := range settings {
		if value := os.Getenv(name); value != "" {
			parts = append(parts, name+"="+text.Shell(value))
		}
	}
	return strings.Join(append(parts, text.Shell(words...)), " ")
}
