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

// Errorf makes an Error.
func Errorf(path, format string, args ...any) Error {
	return Error{Path: path, Msg: fmt.Sprintf(format, args...)}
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
	*list = append(*list, Errorf(path, format, args...))
}

// Err is nil for an empty list.
func (list Errors) Err() error {
	if len(list) == 0 {
		return nil
	}
	return list
}

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}
