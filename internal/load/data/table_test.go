package data

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func read(t *testing.T, content string, wanted ...string) (*Table, error) {
	path := filepath.Join(t.TempDir(), "d")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path, wanted)
}

func TestFilesAsPeopleSaveThemGiveTheSameTable(t *testing.T) {
	columns, rows := []string{"id", "name"}, [][]string{{"1", "Zoë"}, {"2", "Li, Wu"}}
	for name, content := range map[string]string{
		"plain":          "id,name\n1,Zoë\n2,\"Li, Wu\"",
		"BOM and CRLF":   "\ufeffid,name\r\n1,Zoë\r\n2,\"Li, Wu\"\r\n",
		"Windows-1252":   "id,name\n1,Zo\xeb\n2,\"Li, Wu\"\n",
		"semicolons":     "id;name\n1;Zoë\n2;Li, Wu\n",
		"tabs":           "id\tname\n1\tZoë\n2\tLi, Wu\n",
		"all quoted":     "\"id\";\"name\"\n\"1\";\"Zoë\"\n\"2\";\"Li, Wu\"\n",
		"sep hint":       "sep=;\nid;name\n1;Zoë\n2;Li, Wu\n",
		"blank rows":     "\n\nid,name\n,\n1,Zoë\n  \n2,\"Li, Wu\"\n,,\n",
		"title":          "Test users\n\nid,name\n1,Zoë\n2,\"Li, Wu\"\n",
		"padded title":   "Test users;;\n;;\nid;name;\n1;Zoë;\n2;Li, Wu;\n",
		"spaces":         "id , name\n1 , Zoë \n2, \"Li, Wu\"\n",
		"joined files":   "id,name\n1,Zoë\nid,name\n2,\"Li, Wu\"\n",
		"JSON Lines":     "{\"id\":1,\"name\":\"Zo\\u00eb\"}\n\n{\"name\":\"Li, Wu\",\"id\":\"2\"}\n",
		"indented array": "[\n {\n  \"id\": 1, \"name\": \"Zoë\"\n },\n {\"id\": 2, \"name\": \"Li, Wu\"}\n]\n",
	} {
		for _, wanted := range [][]string{nil, {"id"}, {"NAME", "id"}} {
			got, err := read(t, content, wanted...)
			if err != nil || !reflect.DeepEqual(got.Columns, columns) || !reflect.DeepEqual(allRows(got), rows) ||
				(got.Warning != "") != (name == "Windows-1252") {
				t.Errorf("%s, wanting %v: %+v, %v", name, wanted, got, err)
			}
		}
	}
}

func TestACyrillicFileIsNotGarbledInSilence(t *testing.T) {
	got, err := read(t, "id,name\n1,\xc8\xe2\xe0\xed\n", "name")
	if err != nil || !strings.Contains(got.Warning, "/d is not Unicode") || !strings.HasSuffix(got.Warning, "save it as UTF-8") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCellsKeepTheirText(t *testing.T) {
	for content, want := range map[string]string{
		"v\nLi, Wu\nx\n":                "Li, Wu",
		"v\n007\n":                      "007",
		"v,w\n5\" disk,x\n":             `5" disk`,
		"v,w\n\" a \"\"b\"\"\nc \",x\n": " a \"b\"\nc ",
		"w\tv\tx\n\t1\t2\n":             "1",
		"Users, May\nv,w\n1,2\n":        "1",
		`{"v": 9007199254740993}`:       "9007199254740993",
		`{"v": {"a": [1, true]}}`:       `{"a":[1,true]}`,
	} {
		if got, err := read(t, content, "v"); err != nil || got.Row(0, nil)[got.Column("v")] != want {
			t.Errorf("%q: %+v, %v; want %q", content, got, err, want)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"":                                "d: the file is empty",
		"id,name\n":                       "d: there are no rows",
		"Users\nid,naem\n1,a\n2,b\n":      `d:2: no column "name"; did you mean "naem"?`,
		"name,name\n1,2\n":                "d:1: two columns",
		"id,name\n1,a\n\n2,Li, Wu\n":      "d:4: 3 cells, but the header has 2",
		"id,name\n1,a\n2\n":               `d:3: the row ends before column "name"`,
		"id,name\n1,\"a\n2,b\n3,c\n":      "d:2: a quoted value does not end",
		"{\"name\":1}\n{\"id\":2}\n":      `d:2: no column "name"`,
		"{\"name\":1}\n\n{name:2}\n":      "d:3: not JSON",
		"{\"name\":1}\n7\n":               "d:2: each row must be an object",
		"{\"name\":1}\n{\"name\":":        "d:2: the object does not end",
		"[{\"name\":1},\n{\"name\":2}":    "is the file cut short?",
		"{\"name\":1}\n}\n{\"name\":2}\n": "d:2: the brackets do not match",
	} {
		if _, err := read(t, content, "name"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", content, err, want)
		}
	}
}

func TestWhatWasPastedAroundTheDataIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"```csv\nid,name\n1,Li\n```\n":       ":1: a Markdown code fence is not data",
		"```json\n{\"id\": 1}\n```\n":        ":1: a Markdown code fence is not data",
		"// exported today\n[{\"id\": 1}]\n": ":1: JSON has no comments",
	} {
		if got, err := read(t, content, "id"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %+v, %v; want %q", content, got, err, want)
		}
	}
}
