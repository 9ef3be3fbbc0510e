package from

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	powerShell = regexp.MustCompile("(?m) `$|`\"\\w+`\"|\\$env:\\w|^[^'\"\n]*\\bInvoke-(WebRequest|RestMethod) ")
	cmdEscape  = regexp.MustCompile(`\^([%\\{\[]|$)`)
	// A name that could be percent-encoding, as in %C3%A9, is not taken for a variable.
	cmdVariable     = regexp.MustCompile(`%([A-Z_]{3,}\d*|[g-zG-Z_]\w*)%`)
	likeCmdVariable = regexp.MustCompile(`%[A-Z_]{3,}%`)

	errPowerShell = errors.New(`the command is written for PowerShell; use "Copy as cURL (bash)"`)
	errCmd        = errors.New(`the command is quoted for cmd in a way that cannot be converted; use "Copy as cURL (bash)"`)
)

// quotedForCmd looks in what bash made of a script for the marks of cmd: a caret that escapes
// something outside quotes, or a quote that is doubled inside them.
func quotedForCmd(file *syntax.File) (found bool) {
	literal := func(part syntax.WordPart) bool {
		quoted, ok := part.(*syntax.DblQuoted)
		return ok && (&syntax.Word{Parts: quoted.Parts}).Lit() != ""
	}
	for _, call := range curlCalls(file) {
		for _, word := range call.Args {
			for i, part := range word.Parts {
				bare, ok := part.(*syntax.Lit)
				found = found || ok && cmdEscape.MatchString(bare.Value) || i > 0 && literal(word.Parts[i-1]) && literal(part)
			}
		}
	}
	return found
}

// readCmd reads a script in the two steps that Windows takes: cmd undoes the carets, and the program splits the line.
func (d *draft) readCmd(script string) error {
	d.notef("The command is read as Windows' cmd would read it.")
	lines, err := cmdLines(cmdVariable.ReplaceAllStringFunc(script, func(match string) string {
		return d.env(strings.Trim(match, "%"), "as in the command")
	}))
	if err != nil {
		return err
	}
	for _, line := range lines {
		args := windowsArgs(line)
		if len(args) == 0 {
			continue
		}
		if !isCurl(args[0]) {
			return errCmd
		}
		if err := d.command(args[1:], ""); err != nil {
			return err
		}
	}
	return nil
}

func cmdLines(script string) (lines []string, err error) {
	var line []byte
	quoted := false
	for i := 0; i < len(script); i++ {
		b, rest := script[i], script[i+1:]
		switch {
		case b == '"':
			quoted = !quoted
		case quoted && (b == '\n' || b == '^' && strings.IndexAny(rest, `{[\%`) == 0), !quoted && strings.IndexByte("|<>", b) >= 0:
			// Some browsers wrote carets inside quotes, where cmd does not undo them.
			return nil, errCmd
		case quoted:
		case b == '^': // at the end of a line, it escapes the first character of the next
			if i += 1 + len(rest) - len(strings.TrimPrefix(rest, "\n")); i >= len(script) {
				continue
			}
			b = script[i]
		case b == '\n' || b == '&':
			lines, line = append(lines, string(line)), nil
			continue
		}
		line = append(line, b)
	}
	return append(lines, string(line)), nil
}

var windowsToken = regexp.MustCompile(`(?s)(\\*)"|.`)

// windowsArgs splits a line by the rules of Microsoft's C runtime.
func windowsArgs(line string) (args []string) {
	var arg strings.Builder
	var quoted, started, justClosed bool
	for _, m := range windowsToken.FindAllStringSubmatch(line+" ", -1) {
		token, slashes, wasClosed := m[0], m[1], justClosed
		justClosed = false
		switch {
		case !quoted && (token == " " || token == "\t"):
			if started {
				args = append(args, arg.String())
			}
			arg.Reset()
			started = false
			continue
		case !strings.HasSuffix(token, `"`):
			arg.WriteString(token)
		case len(slashes)%2 == 1:
			arg.WriteString(slashes[:len(slashes)/2] + `"`)
		case wasClosed && slashes == "": // "" inside quotes
			arg.WriteString(`"`)
			quoted = true
		default:
			arg.WriteString(slashes[:len(slashes)/2])
			quoted, justClosed = !quoted, quoted
		}
		started = true
	}
	if started { // a quote was left open
		args = append(args, strings.TrimSuffix(arg.String(), " "))
	}
	return args
}
