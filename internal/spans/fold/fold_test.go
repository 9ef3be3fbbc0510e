package fold

import "testing"

func TestStatementsLoseTheirLiteralsAndKeepTheirTables(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id FROM orders2 WHERE name = 'O''Hara \\' x' AND n > 4.5e3;":                         "SELECT id FROM orders2 WHERE name = ? AND n > ?",
		"select *\n  from t /* trace=abc */ where id in (1, 2,3) -- why\n limit $1":                  "select * from t where id in (?) limit ?",
		`SELECT "shop_item"."id", "shop_item"."name", "shop_item"."price" FROM "shop_item" LIMIT 21`: `SELECT … FROM "shop_item" LIMIT ?`,
		"INSERT INTO log VALUES (1, 'a'), (2, 'b'), (3, 'c')":                                        "INSERT INTO log VALUES (?)",
		"GET cart:01db723f-5de7-4f1e":                                                                "GET cart:?",
		`{"find": "users", "filter": {"age": 3}}`:                                                    `{"find": ?, "filter": {"age": ?}}`,
		"SELECT 'cut": "SELECT ?",
	} {
		if got := string(Statement([]byte("> "), []byte(query))); got != "> "+want {
			t.Errorf("%s\n got %s\nwant > %s", query, got, want)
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
