package scenario

import (
	"strings"
	"testing"
)

func TestDaemonClientsAreToldFromLookalikes(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/docker compose up":      "docker compose",
		"env A=1 docker --debug run x":    "docker run",
		"docker-compose up":               "docker-compose",
		"docker logs -f x":                "",
		"./server --runtime docker run":   "",
		"bash -c echo,docker,run;./serve": "",
	} {
		words := strings.Fields(command)
		words[len(words)-1] = strings.ReplaceAll(words[len(words)-1], ",", " ")
		if got := daemonClient(words); got != want {
			t.Errorf("%s: %q, want %q", command, got, want)
		}
	}
}
