package container

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestABuildTakesInTheServicesThatItIsBuiltFrom(t *testing.T) {
	for build, want := range map[string]string{
		`"additional_contexts": {"b": "service:base"}`:                                "[api base] map[b:service:base]",
		`"dockerfile_inline": "FROM --platform=x shop:latest AS one"`:                 "[api base] map[shop:service:base]",
		`"dockerfile_inline": "FROM x\nCOPY --from=shop /a /a"`:                       "[api base] map[shop:service:base]",
		`"dockerfile_inline": "ARG B=shop\nFROM $${B}"`:                               "[api base] map[shop:service:base]",
		`"dockerfile_inline": "ARG B=shop\nFROM $$B", "args": {"B": "x"}`:             "[api] <nil>",
		`"dockerfile_inline": "FROM x AS shop\nFROM shop\n# COPY --from=unused /a /"`: "[api] <nil>",
	} {
		p, err := parseProject([]byte(`{"services": {"api": {"build": {` + build + `}},
			"base": {"build": {}, "image": "shop", "scale": 0}, "unused": {"build": {}, "image": "unused", "scale": 0}}}`))
		if err != nil {
			t.Fatal(err)
		}
		built := p.builds("cage", p.Services, nil)
		if got := fmt.Sprint(slices.Sorted(maps.Keys(built)), child(built, "api", "build")["additional_contexts"]); got != want {
			t.Errorf("%s: %s, want %s", build, got, want)
		}
	}
}
