// Package field ties a mistake to the place in a scenario where it stands.
package field

import (
	"fmt"
	"strings"
)

// Error is a mistake at a path spelt as the YAML keys are, such as "processes[0].ready".
type Error struct {
	Path string
	Msg  string
}

func (e Error) Error() string {
	if e.Path == "" {
		return e.Msg
	}
	return e.Path + ": " + e.Msg
}

// Errors is every mistake that was found; errors.As recovers it from a validation.
type Errors []Error

// Add records one more mistake.
func (list *Errors) Add(path, format string, args ...any) {
	*list = append(*list, Error{Path: path, Msg: fmt.Sprintf(format, args...)})
}

// Check records err, if there is one, and reports whether there was none.
func (list *Errors) Check(path string, err error) bool {
	if err != nil {
		list.Add(path, "%v", err)
	}
	return err == nil
}

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}
