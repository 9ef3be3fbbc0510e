package container

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/system/proc"
)

// Builder is the service that builds s's image: s itself, another, which need not run, or nil.
func (p *Project) Builder(s *Service) *Service {
	if s.Builds {
		return s
	}
	return p.builderOf(s.Image)
}

func (p *Project) builderOf(image string) *Service {
	for _, s := range p.all {
		if s.Builds && image != "" && strings.TrimSuffix(s.Image, ":latest") == strings.TrimSuffix(image, ":latest") {
			return s
		}
	}
	return nil
}

// BuiltAs is the name of a builder's image in a cage, so that none of the user's is replaced.
func (p *Project) BuiltAs(cage string, builder *Service) string {
	return fmt.Sprintf("%s-built:%d", cage, slices.Index(p.all, builder))
}

// Build has compose build services, and those whose images they are built from.
func (e *Engine) Build(ctx context.Context, cage proc.SharedCage, p *Project, builders []*Service, locate Locator, log io.Writer) error {
	model := with(object{"services": p.builds(cage.ID(), builders, locate)}, object{"secrets": p.model["secrets"]})
	return e.compose(ctx, cage, model, locate, func(c call) error {
		c.out, c.err, c.env = log, log, append(proc.Environment(p.variables), c.env...)
		return c.run(ctx)
	}, "build")
}

func (p *Project) builds(cage string, pending []*Service, locate Locator) object {
	services := object{}
	for ; len(pending) > 0; pending = pending[1:] {
		s := pending[0]
		if services[s.Name] != nil {
			continue
		}
		build := with(child(s.model, "build"), nil, "tags", "cache_to")
		contexts := with(child(build, "additional_contexts"), nil)
		// By its own name, a base image would be whatever the user last built.
		for _, image := range baseImages(build, locate) {
			if base := p.builderOf(image); base != nil && base.Image != s.Image && contexts[image] == nil {
				contexts[strings.TrimSuffix(image, ":latest")] = "service:" + base.Name
			}
		}
		for _, base := range p.all {
			if slices.Contains(slices.Collect(maps.Values(contexts)), any("service:"+base.Name)) {
				pending = append(slices.Clip(pending), base)
			}
		}
		if len(contexts) > 0 {
			build["additional_contexts"] = contexts
		}
		services[s.Name] = with(object{"build": build, "image": p.BuiltAs(cage, s)}, object{"platform": s.model["platform"]})
	}
	return services
}

var (
	argument = regexp.MustCompile(`(?im)^\s*ARG\s+(\w+)=["']?([^\s"']*)`)
	source   = regexp.MustCompile(`(?im)(?:^\s*FROM\s+(?:--\S+\s+)*|^[^#\n]*[-,=]from=)([^\s,]+)(?:[ \t]+AS[ \t]+(\S+))?`)
)

// baseImages is those that a build's Dockerfile starts from, or copies from.
func baseImages(build object, locate Locator) (images []string) {
	text, inline := build["dockerfile_inline"].(string)
	if !inline {
		file := fmt.Sprint(cmp.Or(build["dockerfile"], "Dockerfile"))
		if !filepath.IsAbs(file) {
			file = filepath.Join(fmt.Sprint(build["context"]), file)
		}
		if locate != nil {
			file, _ = locate(Bind{Source: file})
		}
		content, _ := os.ReadFile(file) // the build reports one that is missing
		text = string(content)
	}
	args := object{}
	for _, match := range slices.Backward(argument.FindAllStringSubmatch(text, -1)) {
		args[match[1]] = match[2]
	}
	args = with(args, child(build, "args"))
	stages := map[string]bool{}
	for _, match := range source.FindAllStringSubmatch(text, -1) {
		image := os.Expand(match[1], func(name string) string {
			name, otherwise, _ := strings.Cut(name, ":-")
			return fmt.Sprint(cmp.Or(args[name], any(otherwise)))
		})
		if !stages[image] {
			images = append(images, image)
		}
		stages[strings.ToLower(match[2])] = true
	}
	return images
}
