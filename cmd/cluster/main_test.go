package main

import (
	"strings"
	"testing"
)

func TestBadUsageNamesTheCauseAndStartsNothing(t *testing.T) {
	for args, want := range map[string]string{
		"":                         "Usage: cluster COMMAND",
		"wroker":                   `no command "wroker"`,
		"etcd":                     "-dir is required",
		"worker -executors 0":      "-executors: want a whole number from 1",
		"worker -etcd localhost":   "-etcd: want HOST:PORT",
		"worker 4":                 `unexpected argument "4"`,
		"coordinator -slot-ttl 0s": "-slot-ttl and -task-timeout must be",
		"load -mode s9":            "there are s0_framework, s1_builder",
		"load -n many":             "-n: want a whole number",
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), strings.Fields(args), &stdout, &stderr)
		if status != 2 || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("cluster %s: status %d, stdout %q, stderr %q; want 2 and %q", args, status, &stdout, &stderr, want)
		}
	}
}
