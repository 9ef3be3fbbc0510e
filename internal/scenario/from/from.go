package from

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/text/textfile"
)

// maxSource is generous because a recording holds the body of every reply.
const maxSource = 256 << 20

// A Scenario is the text of a scenario file, and what its user must be told.
type Scenario struct {
	YAML      []byte
	Variables []Variable        // to be set before a run, in order of first use
	Notes     []string          // what was left out or changed
	Files     map[string][]byte // bodies to be saved in its folder, under names that follow from their content
}

// A Variable is one that the scenario reads from the environment.
type Variable struct {
	Name  string
	Holds string // in words, and never the value
}

var (
	curlLine = regexp.MustCompile(`(?m)^\s*(?:\$ +)?(?:\S*/)?curl(?:\.exe)?[\s\\]`)
	specLine = regexp.MustCompile(`(?m)^\s*["']?(?:openapi|swagger)["']?\s*:`)
)

// Read converts source, which is a file, "-" for standard input, or the text of a curl command.
// Paths in the scenario are relative to dir, the folder that it is meant for.
func Read(source, dir string) (Scenario, error) {
	if _, err := os.Stat(source); err != nil && curlLine.MatchString(source) {
		return convert(strings.ReplaceAll(source, "\r\n", "\n"), dir)
	}
	path, name := source, source
	if source == "-" {
		path, name = "/dev/stdin", "standard input"
	}
	content, warning, err := textfile.Read(path, maxSource)
	if errors.Is(err, os.ErrNotExist) && strings.ContainsAny(source, " :") {
		// It may be a mistyped command, with its credentials, so it is not repeated.
		return Scenario{}, errors.New("the source is neither a file nor a command that starts with curl; an address is not fetched, so download it first")
	}
	if err != nil {
		return Scenario{}, err
	}
	s, err := convert(string(content), dir)
	if err != nil {
		return Scenario{}, fmt.Errorf("%s: %w", name, err)
	}
	if warning != "" {
		s.Notes = append(s.Notes, warning)
	}
	return s, nil
}

func convert(source, dir string) (Scenario, error) {
	d := &draft{dir: dir, holds: map[string]string{}, files: map[string][]byte{}}
	if err := d.read(source); err != nil {
		return Scenario{}, err
	}
	conceal(d)
	d.settle()
	return d.write()
}

var errKind = errors.New("not a curl command, a HAR recording or an OpenAPI description")

func (d *draft) read(source string) error {
	switch {
	case strings.HasPrefix(strings.TrimSpace(source), "{"):
		var top struct{ Log, OpenAPI, Swagger json.RawMessage }
		if err := json.Unmarshal([]byte(source), &top); err != nil {
			return placed(source, err)
		}
		if top.Log != nil {
			return d.readHAR(source)
		}
		if top.OpenAPI != nil || top.Swagger != nil {
			return d.readOpenAPI(source)
		}
	case specLine.MatchString(source): // before curl, which a description may quote
		return d.readOpenAPI(source)
	case curlLine.MatchString(source):
		return d.readCurl(source)
	case powerShell.MatchString(source):
		return errPowerShell
	}
	return errKind
}

// placed gives a JSON syntax error its line.
func placed(source string, err error) error {
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) {
		return fmt.Errorf("line %d: not valid JSON: %w", 1+strings.Count(source[:syntax.Offset], "\n"), err)
	}
	return err
}
