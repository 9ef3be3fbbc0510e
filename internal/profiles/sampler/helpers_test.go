package sampler

import (
	"fmt"
	"strings"
	"testing"
)

func TestYamaBarsPySpyByScopeAndUser(t *testing.T) {
	for _, c := range []struct {
		scope string
		root  bool
		want  string
	}{{"", false, "<nil>"}, {"0", false, "<nil>"}, {"1", false, "sudo sysctl"}, {"2", true, "<nil>"}, {"3", true, "reboot"}} {
		if got := fmt.Sprint(mayTrace(c.scope, c.root)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
