package yamlfile

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	tabIndent    = regexp.MustCompile(`^ *\t\s*[^\s#]`)
	oddSpace     = regexp.MustCompile(`^ *(- *)?([\w-]+:)?[\x{a0}\x{2000}-\x{200b}\x{3000}]`)
	codeFence    = regexp.MustCompile("^```")
	quotedText   = regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'`)
	bareTemplate = regexp.MustCompile(`(^|[\s,])[\[{].*\$\{`)
	bareLabels   = regexp.MustCompile(`\[.*\bmetric\([^()]*\{`)
	tightColon   = regexp.MustCompile(`^\s*(- )?[A-Za-z_][\w-]*[:=][^\s/]`)
	secondColon  = regexp.MustCompile(`: .*: `)
)

// explainSyntax records a parser's error, with the fix for the mistakes that people make most.
func (f *File) explainSyntax(err error, data []byte) {
	var problem *yaml.LoadError
	if !errors.As(err, &problem) {
		f.add(1, "", "not valid YAML: "+err.Error())
		return
	}
	lines := strings.Split(string(data), "\n")
	at := func(line int) string {
		if line < 1 || line > len(lines) {
			return ""
		}
		return lines[line-1]
	}
	line, opened := problem.Mark.Line, problem.ContextMark.Line

	for _, mistake := range []struct {
		pattern *regexp.Regexp
		message string
	}{
		{tabIndent, "indented with a tab; YAML takes only spaces"},
		{oddSpace, "holds a no-break or wide space, as pasted from a web page; type plain spaces"},
		{codeFence, "a Markdown code fence is not YAML; remove this line"},
	} {
		if !mistake.pattern.MatchString(at(line)) && !mistake.pattern.MatchString(at(line-1)) && !mistake.pattern.MatchString(at(opened)) {
			continue
		}
		for n := max(1, min(line-1, cmp.Or(opened, line))); n <= len(lines); n++ {
			if mistake.pattern.MatchString(at(n)) {
				f.add(n, "", mistake.message)
			}
		}
		return
	}

	message, fix := problem.Message, ""
	bare := quotedText.ReplaceAllString(at(line), `""`)
	switch {
	case strings.Contains(message, "exceeded max depth"):
		message = "nested too deeply"
	case strings.Contains(message, "unknown anchor"):
		fix = "define the anchor with & above its first use, or quote a value that starts with *"
	case strings.Contains(message, "escape") || strings.Contains(message, "hexdecimal"):
		fix = `in double quotes \ starts an escape; use single quotes`
	case strings.Contains(problem.ContextMsg, "quoted scalar"):
		line, fix = opened, "close the quote that opens on this line"
	case bareTemplate.MatchString(bare), strings.Contains(problem.ContextMsg, "flow") && strings.Contains(bare, "${"):
		fix = `inside [...] or {...}, put quotes around a value that holds ${...}`
	case bareLabels.MatchString(bare):
		fix = `inside [...], put single quotes around a value that holds {...}`
	case strings.Contains(problem.ContextMsg, "flow") && opened > 0:
		line = opened
		fix = "close the bracket that opens on this line, and part its items with commas"
	case strings.Contains(problem.ContextMsg, "simple key"):
		line, fix = opened, `write "key: value", with a colon and a space`
	case tightColon.MatchString(at(line - 1)):
		line, fix = line-1, `write "key: value", with a colon and a space`
	case strings.Contains(message, "mapping values") && secondColon.MatchString(bare):
		fix = `put quotes around a value that holds ": "`
	case strings.Contains(message, "cannot start any token"):
		fix = "put quotes around the value"
	case strings.Contains(message, "mapping values"), strings.Contains(message, "expected key"), strings.Contains(message, "expected '-'"):
		fix = "check that this line is indented like its neighbours, and that nothing follows a closing quote"
	}
	if fix != "" {
		message += "; " + fix
	}
	f.add(line, "", "not valid YAML: "+message)
}
