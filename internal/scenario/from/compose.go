package from

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/container"
)

const composeStarter = `# A perfcage scenario. Check the URL, then run it with: perfcage run FILE
# Every key is described in perfcage's docs/reference.md.

# The cap that all the services share. 100%% is one core, and swap is off.
limits: {cpu: 200%%, memory: 2G}

# Each service is a process. Its ports are published on free ones, so your own stack can stay up.
compose: %[1]s

# Send a traceparent header and receive the services' OpenTelemetry spans.
# trace: true

# A service is ready when its health check holds, or else when it listens on its first port. To add to one:
# processes:
#   - {name: %[2]s, ready: {http: "http://${%[2]s.addr}/health"}, limits: {memory: 512M}}

load:
  rate: 100       # operations a second, sent however slow the replies are
  warmup: 2s      # not measured
  duration: 10s
  http: http://${%[2]s.addr}/

# Any failed request fails the run, unless an errors objective allows some.
slos:
  - p99 < 250ms
`

// Compose starts from the compose file in the scenario's folder, dir, or else from that in the working folder.
func Compose(dir string) (s Scenario, found bool) {
	files := composeFiles(dir)
	if len(files) == 0 {
		files = composeFiles(".")
	}
	if len(files) == 0 {
		return s, false
	}
	front := "web"
	if project, err := container.ReadProject(nil, files...); err != nil {
		s.Notes = []string{fmt.Sprintf("%s could not be read, so put your service's name in place of web: %v", files[0], err)}
	} else {
		front = scenario.ProcessName(frontOf(project).Name)
	}
	dir, _ = filepath.Abs(dir)
	for i, file := range files {
		file, _ = filepath.Abs(file)
		relative, _ := filepath.Rel(dir, file) // both are absolute
		files[i] = fmt.Sprintf("%q", relative)
	}
	written := files[0]
	if len(files) > 1 {
		written = "[" + strings.Join(files, ", ") + "]"
	}
	s.YAML = fmt.Appendf(nil, composeStarter, written, front)
	return s, true
}

// composeFiles are those that compose would read unasked: the first of its usual names, and the override that goes with it.
func composeFiles(dir string) (files []string) {
	for _, stem := range []string{"compose", "docker-compose"} {
		for _, name := range []string{stem, stem + ".override"} {
			for _, extension := range []string{".yaml", ".yml"} {
				path := filepath.Join(dir, name+extension)
				if _, err := os.Stat(path); err == nil && (name == stem) == (len(files) == 0) {
					files = append(files, path)
					break
				}
			}
		}
		if len(files) > 0 {
			break
		}
	}
	return files
}

// frontOf guesses which service takes the load: one with ports, that no other needs, and that is built here.
func frontOf(p *container.Project) *container.Service {
	score := func(s *container.Service) (points int) {
		needed := slices.ContainsFunc(p.Services, func(other *container.Service) bool { return slices.Contains(other.Needs, s.Name) })
		for _, holds := range []bool{len(s.Published) > 0, !needed, s.Builds, len(s.Needs) > 0} {
			points *= 2
			if holds {
				points++
			}
		}
		return points
	}
	return slices.MaxFunc(p.Services, func(a, b *container.Service) int { return cmp.Compare(score(a), score(b)) })
}
