package spans

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestALateAccentIsReadRightAndLegacyTextWarnsOnce(t *testing.T) {
	long := strings.Repeat("x", MaxValueLen-1)
	for name, c := range map[string]struct {
		raw, want, wantValue string
		warns                bool
	}{
		"UTF-8":                         {raw: "café €", want: "café €"},
		"Windows-1252":                  {raw: "caf\xe9 \x80", want: "café €", warns: true},
		"Windows-1251":                  {raw: "\xc8\xe2\xe0\xed", want: "Иван", warns: true},
		"UTF-8 that an exporter cut":    {raw: "grö\xc3", want: `grö\xc3`, warns: true},
		"a replacement character":       {raw: "a\uFFFD", want: "a\uFFFD"},
		"UTF-8 across a value's length": {raw: long + "€", want: long + "€", wantValue: long + "…"},
	} {
		late := strings.Replace(line(2), `"op"`, `"`+c.raw+`","attributes":[{"key":"k","value":{"stringValue":"`+c.raw+`"}}]`, 1)
		data := strings.Repeat(line(1), 100) + late + late
		for form, content := range map[string][]byte{"plain": []byte(data), "gzipped": gzipped([]byte(data))} {
			path := filepath.Join(t.TempDir(), "spans")
			must(0, os.WriteFile(path, content, 0o644))
			s := must(Read(t.Context(), []string{path}, Options{chunkSize: 4096}))
			value := pick(c.wantValue != "", c.wantValue, c.want)
			if !slices.Contains(s.Ops, Operation{"api", c.want}) || !slices.Contains(s.Attributes, Attribute{Key: "k", Value: value}) {
				t.Errorf("%s, %s: read %q with %q", name, form, s.Ops, s.Attributes)
			}
			said := s.Quality.Problems
			if len(said) != pick(c.warns, 1, 0) || c.warns && (!strings.HasPrefix(said[0], path) || !strings.HasSuffix(said[0], "save it as UTF-8")) {
				t.Errorf("%s, %s: said %q", name, form, said)
			}
		}
	}
}
