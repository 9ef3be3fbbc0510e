package scenario

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/perfcage/perfcage/internal/load/target"
)

func TestTheDigestChangesWithWhateverTheLoadSends(t *testing.T) {
	dir, seen := t.TempDir(), map[string]bool{}
	for n, c := range []struct{ login, body, header, host string }{
		{"a", "a", "a", "a"}, {"b", "a", "a", "a"}, {"a", "b", "a", "a"}, {"a", "a", "b", "a"}, {"a", "a", "a", "b"}, {"a", "a", "a", "a"},
	} {
		t.Setenv("HOST", c.host)
		if os.WriteFile(filepath.Join(dir, "login"), []byte(c.login), 0o600) != nil || os.WriteFile(filepath.Join(dir, "body"), []byte(c.body), 0o600) != nil {
			t.Fatal("cannot write")
		}
		spec := Spec{Dir: dir}
		spec.Load.Count, spec.Load.Workload = 1, target.Workload{
			Login:     target.Flow{{Request: target.HTTP{URL: "http://a/", BodyFile: "login"}}},
			Operation: target.HTTP{URL: "http://${env.HOST}/", BodyFile: "body", Headers: map[string]string{"X": c.header}},
		}
		plan, err := Resolve(spec, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if repeated := seen[plan.Digest()]; repeated != (n == 5) {
			t.Errorf("%+v: repeated is %v", c, repeated)
		}
		seen[plan.Digest()] = true
	}
}
