package scenario

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/perfcage/perfcage/internal/scenario/schema"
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
		spec := schema.Scenario{Dir: dir}
		spec.Load = schema.Load{
			Count:  1,
			Login:  schema.Flow{{Request: schema.HTTP{URL: "http://a/", BodyFile: "login"}}},
			Target: schema.HTTP{URL: "http://${env.HOST}/", BodyFile: "body", Headers: map[string]string{"X": c.header}},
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
