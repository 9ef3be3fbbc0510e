package promises

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var record = flag.String("record", "", "write the lists of a new `release`; scripts/record-release passes this")

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("only for scripts/record-release")
	}
	r, s := release(firstRelease.path("..", *record)), newShell(t, firstRelease)
	if _, err := os.Stat(r.path("api")); err == nil {
		t.Fatalf("%s is already recorded, and a recording is never replaced", *record)
	}
	for name, lines := range map[string][]string{
		"commands.txt":        commandsAndFlags(s, "perfcage"),
		"system-commands.txt": commandsAndFlags(s, "cluster"),
		"fields.txt":          fields(s),
		"system-fields.txt":   printedFields(s, systemDocuments),
	} {
		writeFile(t, r.path(name), strings.Join(lines, "\n")+"\n")
	}
	for name, source := range declarations(t, compiledPackages(t)) {
		writeFile(t, r.path("api", name+".txt"), source)
	}
}
