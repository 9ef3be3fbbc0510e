package data

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestClosingTotalIsLeftOutWithAWarning(t *testing.T) {
	for content, dropped := range map[string]bool{
		"item,n\na,1\nb,2\nTotal,3\n":             true,
		"id;item;n\n1;a;1,5\n2;b;2\n;Summe;3,5\n": true,
		"item,n\na,1\nb,2\nGrand total:,$3.00\n":  true,
		"item,n\na,1\nb,2\nTotal Recall,3\n":      false,
		"word,kind\na,noun\nb,noun\ntotal,noun\n": false,
		"word\na\nb\ntotal\n":                     false,
	} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		table, err := Read(path, nil)
		if err != nil || (table.Len() == 2) != dropped || strings.Contains(table.Warning, "total") != dropped {
			t.Errorf("%q gave %+v, %v", content, table, err)
		}
	}
}

func TestARowOfUnitsUnderTheHeaderIsNamed(t *testing.T) {
	if got, err := read(t, "id,name,price\n,,EUR\n1,Ann,5\n", "id", "name"); err != nil || !strings.Contains(got.Warning, "line 2 has no value") {
		t.Errorf("got %+v, %v", got, err)
	}
}
