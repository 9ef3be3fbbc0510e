package textfile

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"
)

func wide(order binary.AppendByteOrder, s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func decode(t *testing.T, raw string) (text, warning string, err error) {
	path := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, []byte(raw), 0o600); err != nil {
		t.Fatal(err)
	}
	content, warning, err := Read(path, 1<<20)
	return string(content), warning, err
}

func TestLegacyEncodingsAreReadRightAndNamed(t *testing.T) {
	for name, words := range map[string]string{
		"windows-1252": "Müller,Größe,Köln", "windows-1251": "оплата заказа,запрос корзины", "gbk": "支付订单,支付请求",
		"shift_jis": "カート,表示する", "euc-kr": "주문 결제,장바구니", "big5": "訂單查詢,付款處理",
	} {
		want := "id,name,city\n" + strings.Repeat("1,"+words+"\n", 20)
		encoding, _ := htmlindex.Get(name)
		raw, _ := encoding.NewEncoder().String(want)
		if got, warning, err := decode(t, raw); err != nil || got != want || !strings.Contains(warning, "is not Unicode and was read as") {
			t.Errorf("%s: got %.40q, %q, %v", name, got, warning, err)
		}
	}
}

func TestDecodeGivesTheSameTextHoweverItWasSaved(t *testing.T) {
	const want = "name: café €\nrate: 5\n"
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	marked32, _ := utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().String(crlf)
	for name, raw := range map[string]string{
		"UTF-8":                  want,
		"UTF-8 with a mark":      "\ufeff" + want,
		"UTF-8 with two marks":   "\ufeff\ufeff" + want,
		"UTF-16 with two marks":  wide(binary.LittleEndian, "\ufeff\ufeff"+want),
		"UTF-32 with a mark":     marked32,
		"CRLF":                   crlf,
		"CR":                     strings.ReplaceAll(want, "\n", "\r"),
		"CR CR LF":               strings.ReplaceAll(want, "\n", "\r\r\n"),
		"UTF-16LE with a mark":   wide(binary.LittleEndian, "\ufeff"+crlf),
		"UTF-16BE with a mark":   wide(binary.BigEndian, "\ufeff"+want),
		"UTF-16LE without marks": wide(binary.LittleEndian, crlf),
		"UTF-16BE without marks": wide(binary.BigEndian, want),
		"Windows-1252":           "name: caf\xe9 \x80\r\nrate: 5\r\n",
	} {
		if got, legacy, err := decode(t, raw); err != nil || got != want || (legacy != "") != (name == "Windows-1252") {
			t.Errorf("%s: got %q, legacy %v, %v", name, got, legacy, err)
		}
	}
}

func TestDecodeIsNotMisledByWhatComesFirst(t *testing.T) {
	ascii := strings.Repeat("1,Ann\n", 20_000)
	for name, c := range map[string]struct{ raw, want string }{
		"a late accent in UTF-8":        {ascii + "2,Zoë", ascii + "2,Zoë"},
		"a late accent in Windows-1252": {ascii + "2,Zo\xeb", ascii + "2,Zoë"},
		"an accent first":               {"é\n", "é\n"},
		"a cell of HTML":                {"<meta charset=koi8-r>é\n", "<meta charset=koi8-r>é\n"},
		"Cyrillic UTF-16 with a mark":   {wide(binary.LittleEndian, "\ufeffимя,город\n"), "имя,город\n"},
		"Cyrillic UTF-16 without":       {wide(binary.LittleEndian, "id,name\n1,Иван\n"), "id,name\n1,Иван\n"},
		"nothing":                       {"", ""},
	} {
		if got, _, err := decode(t, c.raw); err != nil || got != c.want {
			t.Errorf("%s: ends in %q, %v", name, got[max(0, len(got)-20):], err)
		}
	}
}

func FuzzDecodeGivesUTF8OrAnError(f *testing.F) {
	f.Add([]byte("\xc8\xe2\xe0\xed\n"))
	f.Add([]byte("\x1b$B\xff\xfe"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if got, _, err := decode(t, string(raw)); err == nil && !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	for raw, want := range map[string]string{
		"PK\x03\x04\x14\x00\x00\x00\x08\x00\x00\xff":                          "not a text file",
		"\x8d\xdd\x8c\xc9\x8f\xc6\x89\xef \x8c\x88\x8d\xcf\x8f\x88\x97\x9d\n": "its encoding cannot be told",
		"\ufffd\n\xe9\n": "line 2 is not UTF-8",
		"é\nb\n\xe9\n":   "line 3 is not UTF-8",
		wide(binary.LittleEndian, "\ufeffabc") + "x": "cut off",
		wide(binary.LittleEndian, "имя,город\n"):     "save it as plain UTF-8",
	} {
		if _, _, err := decode(t, raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("decode(%q): got %v, want %q", raw, err, want)
		}
	}
}

func TestReadCopiesAFileOnlyToChangeItsEncoding(t *testing.T) {
	const lines = 1_000_000 // so that the fixed cost of detecting the encoding is small
	for name, c := range map[string]struct {
		line string
		most float64 // bytes allocated for each byte of the file
	}{
		"LF":           {"12345,Zoë\n", 1.2},
		"CRLF":         {"12345,Zoë\r\n", 1.2},
		"Windows-1252": {"12345,Zo\xeb\r\n", 1.5},
		"UTF-16":       {wide(binary.LittleEndian, "12345,Zoë\r\n"), 1.3},
	} {
		path := filepath.Join(t.TempDir(), "long.txt")
		if err := os.WriteFile(path, []byte(strings.Repeat(c.line, lines)), 0o600); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, _, err := Read(path, 1<<30)
		runtime.ReadMemStats(&after)
		if err != nil || string(got) != strings.Repeat("12345,Zoë\n", lines) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		if cost := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(c.line)*lines); cost > c.most {
			t.Errorf("%s: allocated %.2f times the file, want at most %v", name, cost, c.most)
		}
	}
}

func TestReadStopsAtTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "five.txt")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, warning, err := Read(path, 5); err != nil || warning != "" || string(got) != "12345" {
		t.Errorf("at the limit: got %q, %v", got, err)
	}
	for _, path := range []string{path, "/dev/zero"} {
		if _, _, err := Read(path, 4); err == nil || err.Error() != path+": larger than the limit of 4 bytes" {
			t.Errorf("past the limit: got %v", err)
		}
	}
}
