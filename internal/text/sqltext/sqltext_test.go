package sqltext

import (
	"strings"
	"testing"
)

func TestQueriesLoseTheirLiteralsAndProseStays(t *testing.T) {
	for _, prose := range []string{"could not select a replica from pool 3: error 503", "Can't select user from cache: it's gone (code 404)", "select item from cart step 1", "DELETE /users/o'brien"} {
		if got := Queries(prose); got != prose {
			t.Errorf("%s became %s", prose, got)
		}
	}
	for _, query := range []string{
		"EXEC [dbo].[login] N'sekret'", "INSERT u VALUES('sekret')", "UPSERT INTO u VALUES('sekret')", "GRANT ALL TO u IDENTIFIED BY 'sekret'",
		"SELECT*FROM u WHERE p='sekret'", "MATCH (n {p:'sekret'})", "SET session:x sekret", "select a from u where p = 'sekret'",
		"SELECT [it's] FROM t WHERE p='sekret'", "SELECT q'[it's sekret]' FROM dual", `SELECT a FROM t WHERE b BETWEEN "sekret" AND c`,
	} {
		if got := Queries(query); strings.Contains(got, "sekret") {
			t.Errorf("%s became %s", query, got)
		}
	}
}
