package proc

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"
)

func TestPagesThatProcessesShareCountOnce(t *testing.T) {
	const size = 4 << 20
	shell := exec.Command("sh", "-c", fmt.Sprintf(`exec 3<&0; text=$(head -c %d /dev/zero | tr '\0' x); for _ in 1 2 3; do read -r _ <&3 & echo $!; done; wait`, size))
	in, _ := shell.StdinPipe()
	out, _ := shell.StdoutPipe()
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = errors.Join(in.Close(), shell.Wait()) }()
	family := map[int]task{shell.Process.Pid: {}}
	for range 3 {
		var pid int
		if _, err := fmt.Fscanln(out, &pid); err != nil {
			t.Fatal(err)
		}
		family[pid] = task{}
	}
	// The text is theirs alone. The shell itself may be shared with other processes too.
	one := resident(shell.Process.Pid).memory
	if all := new(tally).held(family).memory; all < size || all > one*3/2 {
		t.Errorf("one process holds %d bytes, and with three forks of it %d", one, all)
	}
}
