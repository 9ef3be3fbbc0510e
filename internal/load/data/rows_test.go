package data

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func allRows(t *Table) (rows [][]string) {
	for seq := range uint64(t.Len()) {
		rows = append(rows, t.Row(seq, nil))
	}
	return rows
}

func lines(count int, line func(i int) string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(line(i) + "\n")
	}
	return all.String()
}

func mustRead(t *testing.T, content string, wanted ...string) *Table {
	t.Helper()
	table, err := read(t, content, wanted...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestRowFindsEachRowWhateverItsLengthAndWrapsRound(t *testing.T) {
	const count = 2000
	want := func(i int) []string { return []string{fmt.Sprint(i), strings.Repeat("é", i%7*(i%5)*(i%11))} }
	table := mustRead(t, "id,text\n"+lines(count, func(i int) string { return strings.Join(want(i), ",") }))
	var row []string
	for seq := range 2 * count {
		row = table.Row(uint64(seq), row)
		if !slices.Equal(row, want(seq%count)) {
			t.Fatalf("operation %d has %q", seq, row)
		}
	}
	if n := testing.AllocsPerRun(100, func() { row = table.Row(1234, row) }); n != 0 {
		t.Errorf("Row allocates %v times", n)
	}
}

func TestSparseKeysKeepTheirColumns(t *testing.T) {
	table := mustRead(t, lines(maxKeys, func(i int) string { return fmt.Sprintf(`{"k%d":"\u0000ÿ%d"}`, i, i) })+"{}")
	for i, row := range allRows(table) {
		want := make([]string, maxKeys)
		if i < maxKeys {
			want[i] = fmt.Sprint("\x00ÿ", i)
		}
		if !slices.Equal(row, want) {
			t.Fatalf("row %d is %q", i, row)
		}
	}
	if table.Len() != maxKeys+1 {
		t.Errorf("%d rows", table.Len())
	}
}

func TestPackingNeverOvertakesTheParser(t *testing.T) {
	// The shortest key, out of its turn, is the row that shrinks least.
	table := mustRead(t, `{"a":1}`+strings.Repeat(`{"":2}`, 5000))
	if want := slices.Repeat([][]string{{"", "2"}}, 5000); !reflect.DeepEqual(allRows(table)[1:], want) {
		t.Error("the rows differ")
	}
}

func TestLateMistakesNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		strings.Repeat("{\n\"id\":1}\n", 5000) + "\n{id}":           ":10002: not JSON",
		"id,n\n" + strings.Repeat("1,2\n", 5000) + "1,2,3\n4,5,6\n": ":5002: 3 cells",
		"id,n\n1,2\n4,5\n6,\"7\n8,9\n":                              ":4: a quoted value does not end",
	} {
		if _, err := read(t, content, "id"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWriteColumnsGivesEveryCellInTheOrderAsked(t *testing.T) {
	for name, content := range map[string]string{
		"dense":  "a,b,c\n1,22,333\n4,,6\n7,8,\n",
		"sparse": lines(200, func(i int) string { return fmt.Sprintf(`{"k%d":%d,"z":"é"}`, i%90, i) }),
	} {
		table := mustRead(t, content)
		order := []int{1, 1}
		for i := range slices.Backward(table.Columns) {
			order = append(order, i)
		}
		var got, want strings.Builder
		for _, column := range order {
			for _, row := range allRows(table) {
				want.WriteString(row[column] + "\x00")
			}
		}
		if err := table.WriteColumns(&got, order); err != nil || got.String() != want.String() {
			t.Errorf("%s: got %q, %v; want %q", name, &got, err, &want)
		}
	}
}

func TestATableIsLittleLargerThanItsFile(t *testing.T) {
	for name, content := range map[string]string{
		"narrow":     "id\n" + strings.Repeat("1\n", 500_000),
		"wide":       "id" + strings.Repeat(",c", 99) + "\n" + strings.Repeat("1"+strings.Repeat(",2", 99)+"\n", 5000),
		"short rows": "id" + strings.Repeat(",c", 99) + "\n" + strings.Repeat("1\n", 500_000),
		"sparse":     lines(50_000, func(i int) string { return fmt.Sprintf(`{"id":1,"k%d":2}`, i%900) }),
	} {
		var with, without runtime.MemStats
		table := mustRead(t, content, "id")
		runtime.GC()
		runtime.GC() // pools take two collections to empty
		runtime.ReadMemStats(&with)
		runtime.KeepAlive(table)
		runtime.GC()
		runtime.ReadMemStats(&without)
		runtime.KeepAlive(content)
		if cost := (float64(with.HeapAlloc) - float64(without.HeapAlloc)) / float64(len(content)); cost < 0.1 || cost > 1.2 {
			t.Errorf("%s: the table holds %.2f times the file", name, cost)
		}
	}
}

func TestSniffingDoesNotCopyAFileWhoseRowsStartWithAQuote(t *testing.T) {
	content := []byte("name,id\n" + strings.Repeat(`"`+strings.Repeat("x", 122)+"\",12\n", 200_000))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, packed, problem := readCSV(content, []string{"id"})
	runtime.ReadMemStats(&after)
	if problem != nil || &packed[0] != &content[0] {
		t.Fatalf("the rows were not packed in place: %v", problem)
	}
	// The parser makes one string of each row.
	if cost := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(content)); cost > 2 {
		t.Errorf("allocated %.2f times the file", cost)
	}
}
