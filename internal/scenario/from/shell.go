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
	// Pages often leave spaces after the backslash, where a shell would end the command.
	paddedContinuation = regexp.MustCompile(`(?m) \\[ \t]+$`)
	windowsShell       = regexp.MustCompile("(?m)curl(\\.exe)? +\\^\"| [\\^`]$")
	shellVariable      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// readCurl reads a script of curl commands. It runs nothing: variables, and the output of other
// commands, become references.
func (d *draft) readCurl(script string) error {
	d.origin = "curl"
	if windowsShell.MatchString(script) {
		return errors.New(`the command is quoted for cmd or PowerShell; use "Copy as cURL (bash)"`)
	}
	script = paddedContinuation.ReplaceAllString(prompt.ReplaceAllString(script, "$1"), ` \`)
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return fmt.Errorf("not a command that bash can read: %w", err)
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
		if program := path.Base(command.Args[0].Lit()); program == "curl" || program == "curl.exe" {
			return d.call(command.Args[1:], s.Redirs)
		}
	}
	return errNotCurl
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
	c := &curl{draft: d}
	for _, redirect := range redirects {
		if redirect.Hdoc == nil {
			continue
		}
		if err := plainExpansions(redirect.Hdoc); err != nil {
			return err
		}
		if c.stdin, err = expand.Document(config, redirect.Hdoc); err != nil {
			return err
		}
	}
	return c.read(args)
}

// plainExpansions refuses what would compute with a variable, whose value is not known here.
func plainExpansions(word *syntax.Word) (err error) {
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.ParamExp:
			computes := n.Exp != nil && n.Exp.Op != syntax.DefaultUnsetOrNull && n.Exp.Op != syntax.ErrorUnsetOrNull
			if computes || n.Length || n.Excl || n.Slice != nil || n.Repl != nil || n.Index != nil || n.Param == nil || !shellVariable.MatchString(n.Param.Value) {
				err = errors.New("only a plain $NAME can become a reference; put a $ that is meant as text in single quotes")
			}
		case *syntax.ArithmExp, *syntax.ProcSubst:
			err = errors.New("$((...)) and <(...) cannot be converted; write the value, or a variable")
		}
		return true
	})
	return err
}
