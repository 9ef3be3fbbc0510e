package container

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Image is one that is ready to run.
type Image struct {
	// Name means this very image for as long as its cage lasts, whatever is built or pulled meanwhile.
	Name string
	// Digest is the registry's, or else the image's own id.
	Digest string
	Env    []string
	// Exposed is the TCP ports that it declares.
	Exposed []int
	shell   []string
}

var immutable = regexp.MustCompile(`sha256:|^[0-9a-f]{12,64}$`)

// tcpPorts reads one port, such as 80/tcp, or a range.
func tcpPorts(written string) (ports []int) {
	first, last, _ := strings.Cut(strings.TrimSuffix(written, "/tcp"), "-")
	for port := number(first); port > 0 && port <= number(cmp.Or(last, first)); port++ {
		ports = append(ports, int(port))
	}
	return ports
}

// Has reports whether the engine holds an image.
func (e *Engine) Has(ctx context.Context, name string) bool {
	return e.do(ctx, "image", "inspect", name) == nil
}

// Pull writes the engine's progress to log. platform may be empty.
func (e *Engine) Pull(ctx context.Context, name, platform string, log io.Writer) error {
	c := e.call("pull", name)
	if platform != "" {
		c = e.call("pull", "--platform", platform, name)
	}
	c.out, c.err = log, log
	if err := c.run(ctx); err != nil {
		return fmt.Errorf("the image %s could not be pulled; check its name, build it, or log in to its registry", name)
	}
	return nil
}

// Pin gives an image a further name, own.
func (e *Engine) Pin(ctx context.Context, name, own string) (Image, error) {
	found, err := inspect[struct {
		ID          string
		RepoDigests []string
		Config      struct {
			Env, Shell   []string
			ExposedPorts map[string]any
		}
	}](ctx, e, "image", name)
	image := Image{Name: name, Digest: cmp.Or(append(found.RepoDigests, found.ID)...), Env: found.Config.Env, shell: found.Config.Shell}
	for _, port := range slices.Sorted(maps.Keys(found.Config.ExposedPorts)) {
		image.Exposed = append(image.Exposed, tcpPorts(port)...)
	}
	if name == own {
		image.Digest = found.ID // it was built here, and any digest has our passing name in it
	}
	// Removing the only name of an image would remove the image.
	if err != nil || name == own || immutable.MatchString(name) {
		return image, err
	}
	image.Name = own
	return image, e.do(ctx, "tag", found.ID, own)
}
