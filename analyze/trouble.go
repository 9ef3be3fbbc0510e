package analyze

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/text/units"
)

func describeShortage(s artifacts.Shortage) string {
	lack := "file descriptors; raise ulimit -n, or lower concurrency"
	if s.Resource == artifacts.Ports {
		lack = "local ports, or had no address to connect from; keep connections alive, lower the rate, or widen net.ipv4.ip_local_port_range"
	}
	return fmt.Sprintf("%s failed because the load generator ran out of %s", units.Counted(s.Operations, "operation"), lack)
}

func describeStalls(run *artifacts.Run) string {
	return fmt.Sprintf("the load generator was stopped or starved of CPU for %s of the %s measured; keep perfcage running, and leave it more CPU",
		units.Duration(judge.Stalled(run)), units.Duration(run.Measure.End-run.Measure.Start))
}

func describeStray(s *artifacts.Stray) string {
	return fmt.Sprintf("the load never reached the cage: a program that this run did not start listens on port %s, and did not pass it on; "+
		"stop that program, or send the load to ${NAME.addr}", strings.Join(convert(s.Ports, strconv.Itoa), " and "))
}
