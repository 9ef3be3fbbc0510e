package perf

import (
	"fmt"
	"regexp"

	"github.com/perfcage/perfcage/internal/expand"
)

// logPattern compiles a log probe. What a reference stands for is matched as plain text.
func (s *System) logPattern(self *member, pattern string) (*regexp.Regexp, error) {
	expanded, err := expand.Text(pattern, func(ref string) (string, error) {
		value, err := s.lookupAs(self, ref)
		return regexp.QuoteMeta(value), err
	})
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(expanded)
	if err != nil {
		return nil, fmt.Errorf(`%w; a log probe is a regular expression, so put \ before ( [ + * or ? to match it as text`, err)
	}
	return re, nil
}
