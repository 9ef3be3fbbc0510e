package store

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/perfcage/perfcage/internal/text/redact"
)

func TestAFileLosesItsSecretsAndKeepsWhatItIsReadBy(t *testing.T) {
	for name, c := range map[string]struct{ written, want string }{
		"logs/api.log": {"port 8080\nsaid \"so\" and late-token", "port [redacted]\n[redacted] and [redacted]"},
		"spans.jsonl": {
			`{"traceId":"8080","startTimeUnixNano":"18080","name":"on 8080","a":[{"stringValue":"said \"so\""},{"bytesValue":"bGF0ZS10b2tlbg=="}]}` + "\n",
			`{"traceId":"8080","startTimeUnixNano":"18080","name":"on [redacted]","a":[{"stringValue":"[redacted]"},{"bytesValue":"W3JlZGFjdGVkXQ=="}]}` + "\n",
		},
		"samples.csv": {
			"due,seq,error\n8080,1,\n8080,2,\"it said \"\"so\"\", sadly\"\n8080,3,late-token\n",
			"due,seq,error\n8080,1,\n8080,2,\"it [redacted], sadly\"\n8080,3,[redacted]\n",
		},
	} {
		var secrets redact.Set
		secrets.Add("8080")
		secrets.Add(`said "so"`)
		d := &Dir{Path: t.TempDir(), Secrets: &secrets}
		f, err := d.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		for i := range len(c.written) {
			_, _ = io.WriteString(f, c.written[i:i+1])
		}
		if err := f.Close(); err != nil {
			t.Fatal(err)
		}
		secrets.Add("late-token")
		err = d.Finish()
		if got, _ := os.ReadFile(filepath.Join(d.Path, name)); err != nil || string(got) != c.want {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, c.want)
		}
	}
}

func TestARecordKeepsItsStateWhateverASecretIs(t *testing.T) {
	var secrets redact.Set
	secrets.Add("complete")
	record := struct {
		State    string   `json:"state"`
		Problems []string `json:"problems"`
	}{"complete", []string{"a", "not complete"}}
	if Redact(&record, &secrets); record.State != "complete" || record.Problems[1] != "not [redacted]" {
		t.Errorf("%+v", record)
	}
}
