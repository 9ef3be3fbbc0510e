package scenario

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/input"
)

// digest stands for text that may be a secret. It is slow to compute, and too short to single one guess out of many.
func digest(what, text string) string {
	const rounds, size = 20_000, 3
	sum, _ := pbkdf2.Key(sha256.New, text, []byte("perfcage "+what), rounds, size) // it fails only for a size out of range
	return fmt.Sprintf("%x", sum)
}

// Digest stands for the build and the resolved load. With the plan's record, it says whether two runs belong together.
func (p *Plan) Digest() string {
	requests, variables := p.sends()
	return fmt.Sprint(digest("build", p.Recipe()), requests, variables)
}

// sends stands for the requests as they were written with the content of their files, and for the values of the variables.
func (p *Plan) sends() (requests string, variables []artifacts.Variable) {
	sum := sha256.New()
	_, _ = sum.Write(p.Load.Requests())
	for _, path := range slices.Concat(p.sentFiles, p.Imports()) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue // a pipe can be read only once
		}
		if f, err := input.Open(path); err == nil {
			n, _ := io.Copy(sum, f) // the round reports a file that cannot be read
			_, _ = fmt.Fprintln(sum, n)
			_ = f.Close()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.variables)) {
		variables = append(variables, artifacts.Variable{Name: name, Digest: digest(name, p.variables[name])})
	}
	return digest("requests", string(sum.Sum(nil))), variables
}
