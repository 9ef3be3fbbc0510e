package textfile

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

func wide(order binary.AppendByteOrder, s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestDecodeGivesTheSameTextHoweverItWasSaved(t *testing.T) {
	const want = "name: café €\nrate: 5\n"
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	for name, raw := range map[string]string{
		"UTF-8":                  want,
		"UTF-8 with a mark":      "\ufeff" + want,
		"CRLF":                   crlf,
		"CR":                     strings.ReplaceAll(want, "\n", "\r"),
		"CR CR LF":               strings.ReplaceAll(want, "\n", "\r\r\n"),
		"UTF-16LE with a mark":   wide(binary.LittleEndian, "\ufeff"+crlf),
		"UTF-16BE with a mark":   wide(binary.BigEndian, "\ufeff"+want),
		"UTF-16LE without marks": wide(binary.LittleEndian, crlf),
		"UTF-16BE without marks": wide(binary.BigEndian, want),
		"Windows-1252":           "name: caf\xe9 \x80\r\nrate: 5\r\n",
	} {
		if got, err := Decode([]byte(raw)); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	for raw, want := range map[string]string{
		"PK\x03\x04\x14\x00\x00\x00\x08\x00\x00\xff": "not a text file",
		"é\nb\n\xe9\n": "line 3 is not UTF-8",
		wide(binary.LittleEndian, "\ufeffabc") + "x": "cut off",
	} {
		if _, err := Decode([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%q): got %v, want %q", raw, err, want)
		}
	}
}

func TestReadStopsAtTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "five.txt")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, 5); err != nil || string(got) != "12345" {
		t.Errorf("at the limit: got %q, %v", got, err)
	}
	for _, path := range []string{path, "/dev/zero"} {
		if _, err := Read(path, 4); err == nil || err.Error() != path+": larger than the limit of 4 bytes" {
			t.Errorf("past the limit: got %v", err)
		}
	}
}
