package logfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/redact"
)

func open(t *testing.T, secrets *redact.Set) (log *File, stored func() string) {
	dir := &store.Dir{Path: t.TempDir(), Secrets: secrets}
	file, err := dir.Create("log")
	if err != nil {
		t.Fatal(err)
	}
	log = New(file, secrets)
	return log, func() string {
		if err := errors.Join(log.Close(), dir.Finish()); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(filepath.Join(dir.Path, "log"))
		return string(content)
	}
}

func TestSecretsAreBlankedWhenSplitEscapedOrLearntLate(t *testing.T) {
	var secrets redact.Set
	secrets.Add("p@ss word")
	log, stored := open(t, &secrets)
	fmt.Fprint(log, "a p@s")
	fmt.Fprint(log, "s word b\n?q=p%40ss+word\nissued token-123")
	secrets.Add("token-123")
	const want = "a [redacted] b\n?q=[redacted]\nissued [redacted]"
	if tail, file := log.Tail(5), stored(); tail != want || file != want {
		t.Errorf("tail %q, file %q", tail, file)
	}
}

func TestFloodKeepsBothEndsInBoundedSpace(t *testing.T) {
	log, stored := open(t, new(redact.Set))
	fmt.Fprintln(log, "first")
	chunk := []byte(strings.Repeat("x", 32<<10)) // no newline, ever
	for range 2 * headLimit / len(chunk) {
		_, _ = log.Write(chunk)
	}
	fmt.Fprintln(log, "\nlast")
	if held := cap(log.partial) + cap(log.tail); held > 4*tailLimit {
		t.Errorf("holds %d bytes", held)
	}
	file := stored()
	if !strings.HasPrefix(file, "first\n") || !strings.HasSuffix(file, "last\n") || !strings.Contains(file, "left out") || len(file) > headLimit+2*tailLimit {
		t.Errorf("stored %d bytes, ending %q", len(file), file[len(file)-40:])
	}
}

func TestWatchCountsLinesAndPrompts(t *testing.T) {
	log, stored := open(t, new(redact.Set))
	defer stored()
	fmt.Fprintln(log, "ready")
	log.Watch(regexp.MustCompile(`^ready$`))
	for _, step := range []struct {
		write string
		want  int
	}{{"not ready\n", 0}, {"ready", 1}, {"\r\n", 1}, {"ready\n", 2}} {
		fmt.Fprint(log, step.write)
		if log.Matches() != step.want {
			t.Errorf("after %q: %d matches, want %d", step.write, log.Matches(), step.want)
		}
	}
}
