package from

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perfcage/perfcage/test/suite"
)

// commands are the arguments of curl, as bash takes them. URL, TLS and HOST stand for the test's servers.
var commands = []string{
	// Methods and targets.
	`URL`, `HOST/no-scheme`, `'URL?x=1#part'`, `-I URL/a`, `-X DELETE URL/a`, `-X POST URL/a`, `-X PURGE --url URL/a URL/b --url URL/c`,
	`'URL/a/../b/./c//d/..?x=/../'`, `URL/../a/.`, `--path-as-is URL/a/../b/./c`, `--request-target '/x/../y?z' 'URL/a?b'`,
	`URL/caf%C3%A9/é/a%2Fb`, `"URL/users/$ID"`,
	`'URL/{a,b}/[08-10]'`, `'URL/[1-9:4]'`, `'URL/users/{id}'`, `'URL/?a[]=1&b\[c\]=2'`, `-g 'URL/?a[b]={c}'`, `URL/{a,b}`,
	// Queries.
	`-G -d a=1 -d b=2 'URL/?c'`, `-G -d a=1 'URL/?'`, `-G --data-urlencode 'q=a b&c/é~*' URL`, `-IG -d a=1 URL`, `-G -X PUT -d a=1 URL`,
	`--url-query 'a=b c' --url-query +d=%2F --url-query =e --url-query f@lines.txt URL`, `--url-query a=1 -d b=2 URL`,
	`-G -d a=1 --url-query b=2 URL`,
	// Headers.
	`-H 'Accept-Encoding: gzip' URL`, `--compressed URL`, `--compressed -H 'Accept-Encoding: br' URL`, `--compressed -H Accept-Encoding: URL`,
	`-H 'X-Empty;' -H 'Accept:' URL`, `-H 'Accept;' URL`, `-H @headers.txt URL`, `-H 'Host: shop.test' URL`, `-H 'Connection: close' URL`,
	`-H 'If-None-Match: "v1"' -H 'Cache-Control: no-cache' -H 'TE: trailers' URL`, `-H 'X-A: 1' -H 'x-a: 2' URL`,
	`-A 'shop/1.0' -e http://shop.test/ URL`, `-A one -H 'User-Agent: two' URL`, `-e 'http://shop.test/;auto' URL`,
	`-z 'Wed, 01 Jan 2025 10:00:00 GMT' URL`, `-z '-2 Jan 2025' URL`,
	// Credentials and cookies.
	`-u 'ann:p@ss w:rd' --basic URL`, `'http://ann:p%40ss%20w%3Ard@HOST/'`, `-u 'ann:p@ss w:rd' http://bob:other@HOST/`,
	`-u ann:x -H Authorization: URL`, `--oauth2-bearer t0ken URL`, `-u ann:x -H "Authorization: Bearer $TOKEN" URL`,
	`-b a=1 -b b=2 URL`, `-b 'a=1; b=2' URL`, `-b a=1 -H 'Cookie: b=2' URL`, `-c jar -L 'URL/moved?set=seen%3Dyes'`,
	// Ranges.
	`-r 0-99 URL`, `-r 500 URL`, `-r -5 URL`, `-I -r 1-2,4- URL`, `-C 100 URL`, `-C 0 URL`, `-r 0-5 -T lines.txt URL/a`, `-r 0-2 -d a=1 URL`,
	`-r 3 --data-binary @bytes.png URL`, `-r 0-5 -G -d a=1 URL`, `-r 0-5 -H 'Range: items=1-2' URL`,
	// Bodies.
	`-d a=1 -d b=2 URL`, `-d '' URL`, `-d 'a=b c&d=%20/&e' URL`, `-d 'a=x%2fy&b=1&a=2' URL`, `-d 'user=ann&password=s3cret' URL`,
	`-X GET -d a=1 URL`, `-d a=1 -H Content-Type: URL`, `-d '{"a": 1}' URL`, `-d @lines.txt URL`, `--data-ascii @lines.txt -d c URL`,
	`-d @order.json -H 'Content-Type: application/json' URL`, `-d @latin1.txt URL`, `--data-raw @lines.txt URL`,
	`--data-binary @bytes.png URL`, `--data-binary @lines.txt --data-binary @bytes.png URL`,
	`--data-urlencode 'a=b &c' --data-urlencode '=d e' --data-urlencode f@lines.txt --data-urlencode @latin1.txt --data-urlencode g/h URL`,
	`--json '{"a":' --json ' 1}' URL`, `--json @order.json -H 'Accept: text/plain' URL`, `--json '{"a": "${env.HOME}"}' -X PATCH URL`,
	`-H 'Content-Type: text/plain' --data-raw $'it\'s 100%s\r\n\t\x21\303\251\xff ' URL`, `-d "{\"size\":\"2^8\"}" URL`,
	"--data-binary @- URL <<'EOF'\na\\\\b \\$c $d\nEOF", "-d @- URL <<-EOF\n\ta=1\n\t&b=\\$\n\tEOF",
	// Uploads.
	`-T lines.txt URL`, `-T lines.txt URL/files/`, `-T lines.txt URL/files/today`, `-T ./lines.txt 'URL/files/?v=1'`, `-T lines.txt 'URL?v=1'`,
	`-T lines.txt URL/files/.`, `-T 'a b+c.csv' URL`, `-T bytes.png -X POST URL/a`, `-T lines.txt URL/a/ URL/b/`,
	`-T lines.txt URL/a/ -T bytes.png URL/b/`, `-T '{lines.txt,bytes.png}' URL`,
	// Forms.
	`-F a=1 -F a=2 -F 'b= c ' URL`, `-F 'a="x;\"y\""' -F 'b=x;y' URL`, `--form-string 'a=@x;type=y' URL`,
	`-F a=@lines.txt -F b=@order.json -F c=@bytes.png URL`, `-F 'a=@lines.txt;type=text/csv;charset=utf-8;filename="x;y.csv"' URL`,
	`-F 'a=@order.json;filename=x.png' URL`, `-F 'a=<lines.txt' -F 'b=<order.json;type=application/json' URL`,
	`-F 'a=text;filename=a.html' URL`, `-F a=1 -H 'Content-Type: multipart/form-data' -X PUT URL`,
	// Redirects and connections.
	`-L --max-redirs 3 -d a=1 URL/moved`, `--location-trusted -u 'ann:p@ss w:rd' URL/moved`,
	`-k --http1.1 TLS`, `--cacert tls.pem --http2 TLS`, `-k --http2 --http1.1 --cert tls.pem --key tls.key TLS`,
	`--http2-prior-knowledge -d a=1 URL`, `-sSf -m 5 --retry 1 -o out URL`,
}

func TestAnImportSendsWhatCurlSends(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		suite.Need(t, "CURL", "curl")
	}
	w := newWitness(t)
	certificate := w.secure.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"lines.txt": "a=1\r\n&b=2\n", "order.json": "{\r\n  \"a\": 1\r\n}\r\n", "bytes.png": "\x89PNG\x00\xff\r\n", "latin1.txt": "caf\xe9",
		"a b+c.csv": "a,b", "headers.txt": "X-A: 1\r\n\r\nX-B: 2\nAccept:\n",
		"tls.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"tls.key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	} {
		save(t, name, content)
	}
	addresses := strings.NewReplacer("URL", w.plain.URL, "TLS", w.secure.URL, "HOST", w.plain.Listener.Addr().String())
	for _, arguments := range commands {
		t.Run(arguments, func(t *testing.T) {
			command := "curl -q " + addresses.Replace(arguments)
			original := exec.CommandContext(t.Context(), "bash", "-c", command)
			original.Env = []string{"PATH=" + os.Getenv("PATH"), "ID=" + secrets["ID"], "TOKEN=" + secrets["TOKEN"]} // and no proxy
			out, err := original.CombinedOutput()
			want := w.take()
			if err != nil && want == "" {
				t.Fatalf("%v: %s", err, out)
			}
			w.replay(t, command)
			same(t, w.take(), want)
		})
	}
}

func TestEveryCarriedOptionIsComparedWithCurl(t *testing.T) {
	compared := names{"unix-socket": true}
	for _, arguments := range commands {
		file, err := syntax.NewParser().Parse(strings.NewReader("curl "+arguments), "")
		if err != nil {
			t.Fatal(err)
		}
		var args []string
		for _, word := range curlCalls(file)[0].Args[1:] {
			args = append(args, word.Lit())
		}
		all, _ := (&draft{}).parseOptions(args)
		for _, o := range all {
			compared[o.name] = true
		}
	}
	for option := range strings.FieldsSeq(carriedOptions) {
		if long, _, _ := strings.Cut(strings.TrimSuffix(option, "="), "/"); !compared[long] {
			t.Errorf("no command has --%s", long)
		}
	}
}
