package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func TestNamesGoByWholeWords(t *testing.T) {
	for want, names := range map[bool]string{
		true: `key sig Ocp-Apim-Subscription-Key X-Amz-Signature PGPASSWORD MYSQL_PWD apiToken apikey STRIPE_KEY API_KEY_2 SECRET_KEY_BASE
			Authorization Cookie JSESSIONID session_id --requirepass -Dspring.datasource.password DB_PASS x-auth GITHUB_TOKEN_PROD`,
		false: `monkey KEYSPACE MAX_TOKENS PWD OLDPWD sort_key sortKey Idempotency-Key TOKEN_URL PASSWORD_FILE SSH_AUTH_SOCK author design
			TOKENIZERS_PARALLELISM XDG_SESSION_DESKTOP DESKTOP_SESSION GDMSESSION --no-auth bypass KEY_PREFIX POSTGRES_HOST_AUTH_METHOD`,
	} {
		for name := range strings.FieldsSeq(names) {
			if Name(name) != want {
				t.Errorf("Name(%q) is not %v", name, want)
			}
		}
	}
	if InData("key") || !InData(`{"user": 1, "api_key": 2}`) {
		t.Error("in data, a bare key is no secret and an API key is one")
	}
}

func TestSecretsAreFoundWhereTheyStand(t *testing.T) {
	const secret = "made-Up9"
	for _, form := range []string{
		"postgres://u:%@db/x", "redis://:%@db", "u:%@tcp(db:3306)/x", "host=db password=% user=u", "host=db password='%'",
		"Server=db;UID=u;PWD=%;A=b", "jdbc:mysql://db/x?user=u&password=%", "http://h:80/a@b?sort_key=name&sig=%",
		"run --port 1 --token % -v", "A=b API_KEY=% run", "--opts=-Ddb.password=%", `curl -H "X-Api-Key: %" h`,
		"curl -u ann:% http://h", `{"password": "%"}`,
	} {
		text := strings.Replace(form, "%", secret, 1)
		if got := Blank(text); got != strings.Replace(form, "%", Mark, 1) || !slices.Contains(Find(text), secret) {
			t.Errorf("%s becomes %s, and holds %q", text, got, Find(text))
		}
	}
	for _, text := range []string{
		"run --token $TOKEN --secret=${env.S} --key tls.pem --auth=true --max-tokens 4096", "http://h:80/a@b", `-H "Authorization: Bearer ${env.T}"`,
	} {
		if got := Blank(text); got != text {
			t.Errorf("%s becomes %s", text, got)
		}
	}
	got, _ := Command([]string{"db", "--password", "two words", "--secret=a b;c", "--auth", "--port", "5432"})
	if want := "db --password [redacted] --secret=[redacted] --auth --port 5432"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	for _, value := range []string{"1", "true", "postgres", "4096", "./tls.key", t.TempDir()} {
		if found := Under("PASSWORD", value); len(found) > 0 {
			t.Errorf("%q would be blanked in every log", found)
		}
	}
}

func TestEchoesAreBlankedInEachSpelling(t *testing.T) {
	const secret = `made/up <"é!`
	var set Set
	set.AddPassword(secret)
	for _, echo := range []string{
		`made%2Fup+%3C%22%C3%A9%21`, `made%2Fup%20%3C%22%C3%A9!`, `made%2fup+%3c%22%c3%a9%21`,
		`made/up <\"é!`, `made/up \u003c\"é!`, `made\/up <\"\u00e9!`,
	} {
		if got := set.Text(echo); got != Mark {
			t.Errorf("%s is stored as %s", echo, got)
		}
	}
	for _, user := range []string{"a:", "an:", "ann:"} {
		if got := set.Text(base64.StdEncoding.EncodeToString([]byte(user + secret))); !strings.HasSuffix(got, Mark) {
			t.Errorf("Basic authentication as %s is stored as %s", user, got)
		}
	}
}
