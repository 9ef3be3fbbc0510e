package yamlfile

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

type job struct {
	Name  string
	Count int
	Share float64
	On    bool
	Wall  time.Duration
	Tags  []string
}

func readJobs(source string) ([]job, *File, error) {
	file, err := Parse("f.yaml", []byte(source))
	if err != nil {
		return nil, nil, err
	}
	var jobs []job
	for _, item := range file.Root().Fields("jobs").Need("jobs").List() {
		f := item.FieldsWithHints(map[string]string{"labels": "tags", "image": "no containers"}, "name", "count", "share", "on", "wall", "tags")
		jobs = append(jobs, job{
			f.Need("name").String(), f.Get("count").Int(), f.Get("share").number("a number"), f.Get("on").Bool(),
			As(f.Get("wall"), time.ParseDuration), f.Get("tags").Strings(),
		})
	}
	return jobs, file, file.Err()
}

func TestQuotesAnchorsAndMergesKeepTheirMeaning(t *testing.T) {
	got, _, err := readJobs(`---
x-base: &base {count: "1_000", share: '0.5', on: Yes, tags: one}
x-more: &more {count: 7, wall: 2s}
jobs:
  - {name: 010, <<: [*base, *more]}
  - <<: *base
    name: no
    count: 3e3
    tags: [1.10, b]
---
`)
	want := []job{{"010", 1000, 0.5, true, 2 * time.Second, []string{"one"}}, {"no", 3000, 0.5, true, 0, []string{"1.10", "b"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestEveryMistakeIsReportedAtItsLine(t *testing.T) {
	_, file, _ := readJobs(`jobs:
  - naem: a
    count: 1,000
    count: 2
    on: maybe
  - share: .inf
    labels: [a, {b: c}]
    image: x
    zzzzzz: 1
  - {name: !env c, count: 1.000, wall:2s}
  - just text
  - {name: d, wall: , tags: }
`)
	file.Report("jobs[0].count", "an echo")
	file.Report("jobs[3].name", "an echo")
	file.Report("jobs[1].wall", "found later")
	want := `f.yaml:2: jobs[0].naem: unknown key; did you mean "name"?
f.yaml:3: jobs[0].count: a comma in "1,000" could mark thousands or decimals; write the number without it
f.yaml:4: jobs[0].count: already set on line 3; keep one of the two
f.yaml:5: jobs[0].on: want true or false, not "maybe"
f.yaml:6: jobs[1].name: is required
f.yaml:6: jobs[1].share: want a number, not ".inf"
f.yaml:6: jobs[1].wall: found later
f.yaml:7: jobs[1].labels: unknown key; did you mean "tags"?
f.yaml:7: jobs[1].tags[1]: want text, not keys and values; put quotes around text that holds ": " or starts with {
f.yaml:8: jobs[1].image: unknown key; no containers
f.yaml:9: jobs[1].zzzzzz: unknown key; the keys here are name, count, share, on, wall, tags
f.yaml:10: jobs[2].name: the tag !env means nothing here; put quotes around a value that starts with !
f.yaml:10: jobs[2].wall:2s: unknown key; put a space after the colon
f.yaml:10: jobs[2].count: the point in "1.000" could mark thousands or decimals; write the number without it
f.yaml:11: jobs[3]: want keys and values (name, count, share, on, wall, tags), not "just text"
f.yaml:12: jobs[4].wall: has no value; give it one, or remove the key`
	if got := file.Err().Error(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestUnreadableFileNamesTheLineAndTheFix(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for name, c := range map[string]struct{ source, line, fix string }{
		"empty":                    {"# nothing\n", ":1:", "empty"},
		"two documents":            {"a: 1\n---\nb: 2\n", ":2:", "second document"},
		"tabs":                     {"a:\n\tb: 1\n\tc: 2\n", ":3:", "tab"},
		"no-break space":           {"a:\u00a0x\nb: 1\n", ":1:", "no-break"},
		"no-break space in a list": {"l:\n  - a:\u00a0x\n    b: 1\n", ":2:", "no-break"},
		"code fence":               {"```yaml\na: 1\n```\n", ":3:", "code fence"},
		"bare template":            {"a: 1\nb: [run, ${api.addr}]\n", ":2:", "quotes around a value that holds ${"},
		"open quote":               {"a: \"x\nb: 1\nc: 2\n", ":1:", "close the quote"},
		"open bracket":             {"a: [x\nb: 1\nc: 2\n", ":1:", "close the bracket"},
		"no space":                 {"a: 1\nb:2\nc: 3\n", ":2:", "a colon and a space"},
		"no space at first":        {"a:\n  b:2\n  c: 3\n", ":2:", "a colon and a space"},
		"colon in a value":         {"a: echo a: b\n", ":1:", "quotes around"},
		"backslash":                {`a: "\d+"`, ":1:", "single quotes"},
		"indentation":              {"a:\n    b: 1\n  c: 2\n", ":3:", "indented"},
		"unknown anchor":           {"a: 1\nb: *c\n", ":2:", "define the anchor"},
		"cycle":                    {"a: &a [*a]\n", ":1:", "alias refers"},
		"deep":                     {strings.Repeat("[", 100) + strings.Repeat("]", 100), ":1:", "limit of 64 levels"},
		"very deep":                {strings.Repeat("[", 20000), ":1:", "nested too deeply"},
		"alias bomb":               {bomb, "f.yaml:", "aliases expanded"},
		"large alias":              {"a: &a " + strings.Repeat("x", 1<<18) + "\nb: [" + strings.Repeat("*a,", 100) + "]", ":2:", "aliases expanded"},
	} {
		_, err := Parse("f.yaml", []byte(c.source))
		if err == nil || !strings.Contains(err.Error(), c.line) || !strings.Contains(err.Error(), c.fix) {
			t.Errorf("%s: got %v, want %q and %q", name, err, c.line, c.fix)
		}
	}
}

func TestJSONKeepsOrderTypesAndDigits(t *testing.T) {
	file, err := Parse("f.yaml", []byte(`{z: 12345678901234567890123, a: ["1", 1.50, True, null, no, 2024-01-02], q: "<\"\n>"}`))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"z":12345678901234567890123,"a":["1",1.50,true,null,"no","2024-01-02"],"q":"<\"\n>"}`
	if got := file.Root().JSON(nil); got != want || file.Err() != nil {
		t.Errorf("got %s, %v", got, file.Err())
	}
	file, _ = Parse("f.yaml", []byte("zip: 01234"))
	file.Root().JSON(nil)
	if file.Err() == nil {
		t.Error("01234 was taken, as a number or as text")
	}
}

func FuzzAnyFileIsReadOrExplained(f *testing.F) {
	f.Add("jobs:\n  - &a {name: a, count: 1}\n  - <<: *a\n")
	f.Fuzz(func(t *testing.T, source string) {
		_, file, err := readJobs(source)
		if file != nil {
			file.Root().JSON(nil)
		}
		if err != nil && (!strings.HasPrefix(err.Error(), "f.yaml:") || strings.Contains(err.Error(), "\x1b")) {
			t.Errorf("error without a place, or with an escape: %q", err)
		}
	})
}
