package container

import (
	"fmt"
	"strings"
	"testing"
)

func TestAContainerListensOnceOthersCanReachOneOfItsPorts(t *testing.T) {
	ports := append(tcpPorts("80-81/tcp"), tcpPorts("82/udp")...)
	for s, want := range map[socket][2]string{ // for those ports, and for any
		{"00000000:0051", "", listening}:   {"<nil>", "<nil>"},
		{"00000000:0052", "", listening}:   {"nothing listens on port 80 or 81 in", "<nil>"},
		{"0100007F:0050", "", listening}:   {"port 80 of its container's own loopback", "nothing listens in"},
		{"020011AC:0050", "", established}: {"nothing listens", "nothing listens"},
	} {
		for i, asked := range [][]int{ports, nil} {
			if err := listens([]socket{s}, asked); !strings.Contains(fmt.Sprint(err), want[i]) {
				t.Errorf("%v, on %v: %v, want %s", s, asked, err, want[i])
			}
		}
	}
}
