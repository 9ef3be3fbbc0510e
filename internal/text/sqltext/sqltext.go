// Package sqltext takes the literals out of queries, wherever they are named.
package sqltext

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/DataDog/go-sqllexer"
)

// longColumns is how long a list of columns may be before it is left out, so that the table shows.
const longColumns = 40

var (
	// beginsQuery finds SQL within a name or a message. "DELETE /users/7" and "update cart 7" are none.
	beginsQuery = regexp.MustCompile(`(?is)\b(select\s.*\bfrom\b|select\s+['\w]+[('"]|select\s+'|(insert|replace|merge)\s+(\w+\s+)?into\s|` +
		`update\s+\S+\s+(\S+\s+){0,2}set\s|delete\s+from\s|with\s+(recursive\s+)?\S+\s+as\s*\(|call\s+[\w.]+\s*\(|exec(ute)?\s+[\w.]+\s*[(@']|` +
		`(create|alter)\s+(user|role|table)\s|set\s+[\w.@]+\s*(=|to\s)\s*')`)
	// showsSQL tells a query in lower case from prose, such as "could not select a replica from pool 3".
	showsSQL = regexp.MustCompile(`^[A-Z]{3}|(?i:\b(where|values|join|limit|set|having|password|identified)\b|[=*@]|\w\(|^\w+\s+(\S+\s+)?')`)
	// isCommand is a text that begins as a statement of some database does.
	isCommand = regexp.MustCompile(`^\s*(SELECT|INSERT|UPSERT|UPDATE|DELETE|MERGE|EXEC|EXECUTE|CALL|GRANT|CREATE|ALTER|MATCH|COPY)\b[\s\x{a0}]*[^\s/][^/]*'|^[A-Z]{0,3}SET[A-Z]{0,2} \w+:\S+ `)
	// A quote that a word or a bracket holds can put the lexer out of step.
	innerQuote = regexp.MustCompile(`\w\w'\w|(?i:\bn?q)'`)
	verbs      = strings.Fields("select into update delete call exec create alter set") // a quick test for that
	// A command of Redis has its values bare, after its key.
	redisWrite = regexp.MustCompile(`(?s)^(?:(?i:AUTH|HELLO)|(?:[A-Z]{0,3}SET[A-Z]{0,2}|[LR]PUSHX?|[SZX]ADD|APPEND|PUBLISH|[a-z]{0,3}set[a-z]{0,2}|[lr]pushx?|[szx]add) \S+) `)
	parameter  = regexp.MustCompile(`%(\(\w+\))?[sdb]\b|\{\w+:\w+\}`) // of Python's drivers, and ClickHouse's
	valueList  = regexp.MustCompile(`\?(?:::\w+)?(?: ?, ?\?(?:::\w+)?)+`)
	rowList    = regexp.MustCompile(`\(\?\)(?: ?, ?\(\?\))+`)
	columnList = regexp.MustCompile(`(?i)\b(select) (.+?) (from)\b`)
	namedValue = regexp.MustCompile(`([^:\w]|^):[A-Za-z_]\w*`)
	wordWithID = regexp.MustCompile(`\b[A-Za-z\d]{8,}\b`)
	numberedID = regexp.MustCompile(`\?[\w?-]+`)
)

// Statement is a query on one line, without comments, with ? for each literal, parameter and list of them.
func Statement(query string) string {
	if strings.ContainsAny(query, "%{") {
		query = parameter.ReplaceAllString(query, "?")
	}
	s := strip(query, true)
	if strings.Contains(s, ":") { // named parameters, and the ids in a key
		s = wordWithID.ReplaceAllStringFunc(s, func(word string) string {
			if digits := len(word) - len(strings.Map(withoutDigit, word)); digits >= 3 {
				return "?"
			}
			return word
		})
		s = numberedID.ReplaceAllString(namedValue.ReplaceAllString(s, "$1?"), "?")
	}
	if strings.Contains(s, ",") {
		s = rowList.ReplaceAllString(valueList.ReplaceAllString(s, "?"), "(?)")
		s = columnList.ReplaceAllStringFunc(s, func(list string) string {
			if len(list) <= longColumns+len("selectfrom") {
				return list
			}
			return list[:len("select")] + " … " + list[len(list)-len("from"):]
		})
	}
	return strings.TrimRight(s, " ;")
}

func withoutDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}

// Query is a query with ? for each literal, and without comments. Its parameters and lists stay.
func Query(query string) string { return strip(query, false) }

// Queries is any text, such as a span's name or an error's message, with Query applied from where SQL begins in it.
func Queries(text string) string {
	if strings.ContainsAny(text, "':") && isCommand.MatchString(text) {
		return Query(text)
	}
	if !strings.Contains(text, " ") || !strings.ContainsAny(text, `'"$0123456789`) {
		return text
	}
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(verbs, func(verb string) bool { return strings.Contains(lower, verb) }) {
		return text
	}
	at := beginsQuery.FindStringIndex(text)
	if at == nil || !showsSQL.MatchString(text[at[0]:]) {
		return text
	}
	return text[:at[0]] + Query(text[at[0]:])
}

// strip does not know whether a backslash escapes a quote, as in MySQL, or is a character, as in PostgreSQL.
// Where the two readings differ, it keeps only what comes before that, unless just one of them closes its quotes.
func strip(query string, parameters bool) string {
	if at := redisWrite.FindStringIndex(query); at != nil && !strings.HasPrefix(query[at[1]:], "=") {
		query = query[:at[1]] + "?"
	}
	dialect := sqllexer.DBMSPostgres
	if strings.Contains(query, "`") {
		dialect = sqllexer.DBMSMySQL
	}
	plain, closed := scan(query, dialect, parameters)
	if !closed && innerQuote.MatchString(query) && !strings.Contains(query, `\'`) {
		before, _, _ := strings.Cut(query, "'")
		plain, _ = scan(before, dialect, parameters)
		return plain + " …"
	}
	if dialect == sqllexer.DBMSMySQL || !strings.Contains(query, `\'`) {
		return plain
	}
	escaped, closedToo := scan(query, "", parameters)
	switch {
	case closed && !closedToo || plain == escaped:
		return plain
	case closedToo && !closed:
		return escaped
	}
	before, _, _ := strings.Cut(query, `\'`)
	plain, _ = scan(before, dialect, parameters)
	return plain + " …"
}

// scan also reports whether every quote was closed.
func scan(query string, dialect sqllexer.DBMSType, parameters bool) (_ string, closed bool) {
	out, closed := make([]byte, 0, len(query)), true
	isJSON := strings.HasPrefix(query, "{") || strings.Contains(query, `({`)
	previous := ""
	rest := query
	quotesNames := sync.OnceValue(func() bool { return quotesTable.MatchString(query) })
	for lexer := sqllexer.New(query, sqllexer.WithDBMS(dialect)); ; {
		token := lexer.Scan()
		word := token.Value
		rest = rest[min(len(word), len(rest)):]
		switch token.Type {
		case sqllexer.EOF:
			return strings.TrimSpace(string(out)), closed
		case sqllexer.SPACE, sqllexer.COMMENT, sqllexer.MULTILINE_COMMENT:
			if len(out) > 0 && out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
			continue
		case sqllexer.INCOMPLETE_STRING, sqllexer.ERROR:
			word, closed = "?", false
		case sqllexer.STRING, sqllexer.NUMBER, sqllexer.DOLLAR_QUOTED_STRING, sqllexer.DOLLAR_QUOTED_FUNCTION:
			word = "?"
		case sqllexer.POSITIONAL_PARAMETER, sqllexer.BIND_PARAMETER:
			if parameters {
				word = "?"
			}
		case sqllexer.QUOTED_IDENT:
			if isQuotedValue(word, previous, rest, isJSON) && (isJSON || !quotesNames()) {
				word = "?"
			}
		}
		out, previous = append(out, word...), token.Value
	}
}

// isQuotedValue tells text in double quotes from a name. In JSON it follows a colon or stands in a list. MySQL and
// SQLite take it for text too, which shows where a query compares with it and quotes no table.
func isQuotedValue(word, previous, rest string, isJSON bool) bool {
	if isJSON {
		return previous == ":" || previous == "[" || previous == "," && !strings.HasPrefix(strings.TrimLeft(rest, " "), ":")
	}
	compared := strings.ContainsAny(previous, "=<>(,") && len(previous) <= 2 ||
		strings.EqualFold(previous, "like") || strings.EqualFold(previous, "between")
	return word[0] == '"' && compared && !strings.Contains(word, `"."`)
}

var quotesTable = regexp.MustCompile(`(?i)\b(from|into|update|join|table) +(\w+\.)?"`)

// IsQueryKey reports whether an attribute holds a query's text.
func IsQueryKey(key string) bool {
	return key == "db.statement" || key == "db.query.text" || key == "sql.query"
}

// IsParameterKey reports whether an attribute holds the values that were bound to a query.
func IsParameterKey(key string) bool {
	return strings.HasPrefix(key, "db.") && (strings.Contains(key, ".parameter") || strings.HasSuffix(key, ".values"))
}
