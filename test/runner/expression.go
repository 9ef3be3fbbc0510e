package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// contexts has the values that an expression can name, by their dotted paths.
type contexts map[string]string

func (c contexts) add(path string, value any) {
	fields, isObject := value.(map[string]any)
	if !isObject {
		c[path] = fmt.Sprint(value)
	}
	for name, field := range fields {
		c.add(path+"."+name, field)
	}
}

var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

func (c contexts) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(e string) string { return c.evaluate(e[3 : len(e)-2]) })
}

// evaluate knows the operators that the action uses, and no parentheses.
func (c contexts) evaluate(e string) string {
	for _, operator := range []string{"||", "&&", "==", "!="} {
		before, after, found := strings.Cut(e, operator)
		if !found {
			continue
		}
		left, right := c.evaluate(before), c.evaluate(after)
		switch {
		case operator == "==", operator == "!=":
			return strconv.FormatBool((left == right) == (operator == "=="))
		case truthy(left) == (operator == "||"):
			return left
		}
		return right
	}
	e = strings.TrimSpace(e)
	if strings.HasPrefix(e, "'") {
		return strings.Trim(e, "'")
	}
	return c[e]
}

func truthy(value string) bool { return value != "" && value != "false" }
