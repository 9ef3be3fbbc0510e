package fold

import (
	"cmp"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/text/sqltext"
)

func TestStatementsLoseTheirLiteralsAndKeepTheirTables(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id FROM orders2 WHERE name = 'O''Hara \\' x' AND n > 4.5e3;":                         "SELECT id FROM orders2 WHERE name = ? AND n > ?",
		"select *\n  from t /* trace=abc */ where id in (1, 2,3) -- why\n limit $1":                  "select * from t where id in (?) limit ?",
		`SELECT "shop_item"."id", "shop_item"."name", "shop_item"."price" FROM "shop_item" LIMIT 21`: `SELECT … FROM "shop_item" LIMIT ?`,
		"INSERT INTO log VALUES (1, 'a'), (2, 'b'), (3, 'c')":                                        "INSERT INTO log VALUES (?)",
		"GET cart:01db723f-5de7-4f1e":                                                                "GET cart:?",
		`{"find": "users", "filter": {"age": 3}}`:                                                    `{"find": ?, "filter": {"age": ?}}`,
		"SELECT 'cut": "SELECT ?",
		`SELECT id FROM mounts WHERE root = 'D:\' AND key = 'hidden'`:           "SELECT id FROM mounts WHERE root = ? AND key = ?",
		`SELECT 1 FROM t WHERE a = 'x\' AND hidden = \'y'`:                      "SELECT ? FROM t WHERE a = ? …",
		"SELECT price FROM items WHERE id IN (%s, %s, %(third)s)":               "SELECT price FROM items WHERE id IN (?)",
		"SELECT a FROM t WHERE id IN (:id_1, :id_2) AND b::text = @p1":          "SELECT a FROM t WHERE id IN (?) AND b::text = ?",
		"UPDATE t SET body = $tag$hidden$tag$, raw = 0xBEEF, e = E'a\\'hidden'": "UPDATE t SET body = ?, raw = ?, e = E?",
		"SELECT `id` FROM `users` WHERE `name` = \"hidden\"":                    "SELECT `id` FROM `users` WHERE `name` = ?",
		`SELECT id FROM users WHERE name = "hidden"`:                            "SELECT id FROM users WHERE name = ?",
		`SELECT "a" FROM "t" WHERE "a" = "b"`:                                   `SELECT "a" FROM "t" WHERE "a" = "b"`,
		`{"filter": {"name": {"$in": ["hidden", "too"]}, "b": "c"}}`:            `{"filter": {"name": {"$in": [?]}, "b": ?}}`,
		"SET session:7 hidden EX 60":                                            "SET session:? ?",
		"AUTH hidden":                                                           "AUTH ?",
	} {
		if got := sqltext.Statement(query); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
		if got := sqltext.Query(query); strings.Contains(got, "hidden") || sqltext.Statement(got) != want {
			t.Errorf("%s is shown as %s, and grouped as %s", query, got, sqltext.Statement(got))
		}
	}
}

func TestOnlyTheSQLInANameLosesItsLiterals(t *testing.T) {
	for name, want := range map[string]string{
		"SELECT total FROM carts WHERE id = 12 AND token = 'hidden' AND n = $1": "SELECT total FROM carts WHERE id = ? AND token = ? AND n = $1",
		"pg.query: insert into t values ('hidden')":                             "pg.query: insert into t values (?)",
		"DELETE /users/42": "", "update cart 7": "", "SELECT shop.carts2": "", "retry 3 of 'pay'": "",
	} {
		if got := sqltext.Queries(name); got != cmp.Or(want, name) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestNamesAndPathsLoseTheirIDs(t *testing.T) {
	for name, want := range map[string]string{
		"GET /users/7/orders/123456": "GET /users/*/orders/*", "job 6ba7b810-9dad-11d1-80b4-00c04fd430c8": "job *",
		"GET /api/v2/s3 HTTP/1.1": "GET /api/v2/s3 HTTP/1.1", "sha256": "sha256", "load.12": "load.12",
	} {
		if got := Name(name); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for url, want := range map[string]string{"http://127.0.0.1:4312/v1/users/7?q=1": "/v1/users/*", "https://shop": "/", "/p/66VCHSJNUP#top": "/p/*"} {
		if got := string(Path(nil, []byte(url))); got != want {
			t.Errorf("%s: got %s", url, got)
		}
	}
}
