package from

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	prompt = regexp.MustCompile(`(?m)^[ \t]*\$ +(curl\s)`)
	// Pages often leave spaces after the backslash or the caret, where a shell would end the command.
	paddedContinuation = regexp.MustCompile(`(?m) ([\\^])[ \t]+$`)
	singleQuoted       = regexp.MustCompile(`'[^']*'`)
	shellVariable      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// readCurl reads a script of curl commands. It runs nothing: variables, and the output of other
// commands, become references.
func (d *draft) readCurl(script string) error {
	d.origin = "curl"
	if powerShell.MatchString(singleQuoted.ReplaceAllString(script, "''")) {
		return errPowerShell
	}
	script = paddedContinuation.ReplaceAllString(prompt.ReplaceAllString(script, "$1"), ` $1`)
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err == nil && quotedForCmd(file) || err != nil && (strings.Contains(script, ` ^"`) || strings.Contains(script, " ^\n")) {
		return d.readCmd(script)
	}
	if err != nil {
		return fmt.Errorf("not a command that bash can read: %w", err)
	}
	if likeCmdVariable.MatchString(script) {
		d.notef("The command is read as bash would read it, so a %%NAME%% is sent as text; write $NAME for a variable.")
	}
	for _, statement := range file.Stmts {
		if err := d.statement(statement); err != nil {
			return fmt.Errorf("line %d: %w", statement.Pos().Line(), err)
		}
	}
	if len(d.requests) == 0 {
		return errKind
	}
	return nil
}

var errNotCurl = errors.New("this is not a curl command; remove it, and quote a URL that holds & or ;")

func (d *draft) statement(s *syntax.Stmt) error {
	if s.Background {
		return errors.New("an & ends the command early; put the URL in quotes")
	}
	switch command := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op != syntax.AndStmt && curlCalls(command.Y) != nil {
			d.notef("A curl command after | or || is left out.")
		}
		if err := d.statement(command.X); err != nil || command.Op != syntax.AndStmt {
			return err // what takes the reply, or handles a failure, is no part of the request
		}
		return d.statement(command.Y)
	case *syntax.DeclClause:
		return nil // an assignment may hold a credential, so the variable stays a variable
	case *syntax.CallExpr:
		if len(command.Args) == 0 {
			return nil
		}
		if isCurl(command.Args[0].Lit()) {
			return d.call(command.Args[1:], s.Redirs)
		}
	}
	return errNotCurl
}

func isCurl(program string) bool { return strings.TrimSuffix(path.Base(program), ".exe") == "curl" }

func curlCalls(root syntax.Node) (calls []*syntax.CallExpr) {
	syntax.Walk(root, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 && isCurl(call.Args[0].Lit()) {
			calls = append(calls, call)
		}
		return true
	})
	return calls
}

func (d *draft) call(words []*syntax.Word, redirects []*syntax.Redirect) error {
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			if name == "IFS" || !shellVariable.MatchString(name) {
				return ""
			}
			return d.env(name, "as in the command")
		}),
		CmdSubst: func(w io.Writer, c *syntax.CmdSubst) error {
			name := "OUTPUT"
			for n := 2; d.holds[name] != ""; n++ {
				name = fmt.Sprintf("OUTPUT_%d", n)
			}
			_, err := io.WriteString(w, d.env(name, fmt.Sprintf("the output of the $(...) on line %d", c.Pos().Line())))
			return err
		},
	}
	for _, word := range words {
		if err := plainExpansions(word); err != nil {
			return err
		}
	}
	args, err := expand.Fields(config, words...)
	if err != nil {
		return err
	}
	stdin := ""
	for _, redirect := range redirects {
		if redirect.Hdoc != nil {
			if stdin, err = hereDocument(config, redirect); err != nil {
				return err
			}
		}
	}
	return d.command(args, stdin)
}

var leadingTabs = regexp.MustCompile(`(?m)^\t+`)

func hereDocument(config *expand.Config, redirect *syntax.Redirect) (content string, err error) {
	if end := redirect.Word.Lit(); end == "" || strings.Contains(end, `\`) { // quoted, so nothing is expanded
		content = redirect.Hdoc.Lit()
	} else if err = plainExpansions(redirect.Hdoc); err == nil {
		content, err = expand.Document(config, redirect.Hdoc)
	}
	if redirect.Op == syntax.DashHdoc {
		content = leadingTabs.ReplaceAllString(content, "")
	}
	return content, err
}

// plainExpansions refuses what would compute with a variable, whose value is not known here.
func plainExpansions(word *syntax.Word) (err error) {
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.ParamExp:
			computes := n.Exp != nil && n.Exp.Op != syntax.DefaultUnsetOrNull && n.Exp.Op != syntax.ErrorUnsetOrNull
			modified := n.Length || n.Excl || n.Slice != nil || n.Repl != nil || n.Index != nil
			if computes || modified || n.Param == nil || !shellVariable.MatchString(n.Param.Value) {
				err = errors.New("only a plain $NAME can become a reference; put a $ that is meant as text in single quotes")
			}
		case *syntax.ArithmExp, *syntax.ProcSubst:
			err = errors.New("$((...)) and <(...) cannot be converted; write the value, or a variable")
		}
		return true
	})
	return err
}
