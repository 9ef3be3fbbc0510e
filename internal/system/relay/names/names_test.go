package names

import (
	"fmt"
	"testing"
)

func TestStatementsKeepNoLiteral(t *testing.T) {
	mysql := Dialect{MySQL: true, Backslashes: true, DoubleQuotes: true}
	for dialect, cases := range map[Dialect]map[string]string{
		{}: {
			`SELECT "a" FROM "t" WHERE b = 'x\' AND c = 'hunter''2'`: `SELECT "a" FROM "t" WHERE b = ? AND c = ?`,
			`SELECT E'a\'hunter2' || $x$ hunter$$2 $x$ || $1`:        `SELECT ? || ? || ?`,
			"SELECT /* a /* b */ hunter2 */ a - 1 + -2.5e-3 -- c":    "SELECT a - ? + ?",
			"INSERT INTO t2 VALUES (1, 'a'), (-2, 'b'),(3,'hunter2":  "INSERT INTO t2 VALUES (?),(?",
			"INSERT INTO t2 VALUES (1, 'a'), (-2, 'b');":             "INSERT INTO t2 VALUES (?)",
			`RELEASE SAVEPOINT "s1_x2"`:                              "RELEASE SAVEPOINT ?",
			" -- ping\n;":                                            "",
		},
		mysql: {
			"SELECT \"hunter\\\"2\" FROM `it's` WHERE a = 'x\\'hunter2' # hunter2": "SELECT ? FROM `it's` WHERE a = ?",
			`CREATE USER u IDENTIFIED BY "hunter2"`:                                "CREATE USER u IDENTIFIED BY ?",
			"/*!40101 SELECT 0xDEAD, x'BEEF' */":                                   "SELECT ?",
		},
	} {
		for query, want := range cases {
			var table Table
			if got, _ := table.Statement([]byte(query), dialect); got != want {
				t.Errorf("%s is named %q, not %q", query, got, want)
			}
		}
	}
}

func TestQueriesThatDifferInLiteralsShareAnEntry(t *testing.T) {
	var table Table
	for i := range 100 {
		table.Statement(fmt.Appendf(nil, "SELECT a FROM t WHERE b = %d AND c = '%d' /* %d */", i-50, i, i), Dialect{})
	}
	if len(table.statements) != 1 {
		t.Error(table.statements)
	}
}

func TestPathsAndKeysKeepOnlyWords(t *testing.T) {
	var table Table
	for path, want := range map[string]string{
		"/api/v2/lineItems/7/index.html?key=a": "/api/v2/lineItems/*/index.html",
		"/posts/my-first-post/":                "/posts/*/",
		"/users/ann@example.com":               "/users/*",
		"/s/aBxQzRtK":                          "/s/*",
		"/password-reset/opensesame":           "/password-reset/*",
		"/to/http://host/private":              "/to/*",
		"http://ann:pw@host/a":                 "/a",
	} {
		if got := table.Route("GET", path); got != "GET "+want {
			t.Errorf("%s is named %s", path, got)
		}
	}
	for key, want := range map[string]string{
		"user:ann": "user:*", "{user}:7:cart": "user:*:cart", "session:opensesame:data": "session:*:data", "ann_lee@example.com": "*",
		"session_opensesame": "session_*", "item_3fa9c2": "item_*", "3fa9c2d1": "*", "rate_limit:10.0.0.1": "rate_limit:*",
	} {
		if got := table.Key("GET", []byte(key)); got != "GET "+want {
			t.Errorf("%s is named %s", key, got)
		}
	}
}

func TestManyValuesFoldAPlaceAndManyNamesBecomeOther(t *testing.T) {
	var table Table
	for i := range maxValues + 1 {
		table.Route("GET", fmt.Sprintf("/users/ann%d/posts", i))
	}
	if got := table.Route("PUT", "/users/ann1/posts") + table.Route("GET", "/about/us"); got != "PUT /users/*/postsGET /about/us" {
		t.Error(got)
	}
	for i := range 2 * maxNames {
		table.Statement(fmt.Appendf(nil, "TABLE t%d", i), Dialect{})
	}
	if got := table.Route("GET", "/new"); got != "other" || len(table.names) != maxNames {
		t.Errorf("%s, of %d names", got, len(table.names))
	}
}
