package store

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
)

// A secret may be any text, such as 8080 or complete, so the ids, times and names that a file is read by must stay as they
// are. These are their keys. Under any other, a string is redacted.
var (
	spanKeys   = keySet("traceId spanId parentSpanId startTimeUnixNano endTimeUnixNano timeUnixNano intValue doubleValue")
	recordKeys = keySet(`id state epoch started used start_at commit parents name names group env slo file process action comparison
		caller callee counted
		cgroup os arch kernel cpu_model perfcage image_digest digest data bodies data_file secret_columns trouble resource question role dir key
		metric gates base_gates accepted dropped sought read_by_base read_by_head`)
)

func keySet(keys string) map[string]bool {
	set := map[string]bool{}
	for key := range strings.FieldsSeq(keys) {
		set[key] = true
	}
	return set
}

// redactLines goes by the kind of the named file.
func redactLines(name string, lines []byte, blank func(string) string) []byte {
	switch filepath.Ext(name) {
	case ".json":
		return redactJSON(lines, recordKeys, blank)
	case ".jsonl":
		return redactJSON(lines, spanKeys, blank)
	case ".csv":
		return redactLastCells(lines, blank)
	}
	return []byte(blank(string(lines)))
}

// redactJSON changes only the strings that hold a secret, in JSON that we wrote.
func redactJSON(lines []byte, kept map[string]bool, blank func(string) string) []byte {
	var out, key []byte
	copied := 0
	for at := 0; ; {
		start, end := nextString(lines, at)
		at = end
		if start < 0 {
			break
		}
		raw := lines[start+1 : end-1]
		if end < len(lines) && lines[end] == ':' {
			key = raw
			continue
		}
		if kept[string(key)] {
			continue
		}
		value := string(raw)
		if bytes.IndexByte(raw, '\\') >= 0 {
			_ = json.Unmarshal(lines[start:end], &value)
		}
		clean := blank(value)
		if string(key) == "bytesValue" {
			decoded, _ := base64.StdEncoding.DecodeString(value)
			clean = base64.StdEncoding.EncodeToString([]byte(blank(string(decoded))))
		}
		if clean != value {
			quoted := bytes.NewBuffer(append(out, lines[copied:start]...))
			_ = json.NewEncoder(text.GuardJSON(quoted)).Encode(clean) // a string always encodes
			out, copied = bytes.TrimSuffix(quoted.Bytes(), []byte("\n")), end
		}
	}
	if out == nil {
		return lines
	}
	return append(out, lines[copied:]...)
}

// nextString is where the next one from at on begins and ends, with its quotes. start is -1 if there is none.
func nextString(b []byte, at int) (start, end int) {
	start = bytes.IndexByte(b[at:], '"')
	if start < 0 {
		return -1, 0
	}
	for end = at + start + 1; end < len(b); end++ {
		switch b[end] {
		case '"':
			return at + start, end + 1
		case '\\':
			end++
		}
	}
	return -1, 0
}

// redactLastCells is for samples and calls, whose only free text ends a row.
func redactLastCells(lines []byte, blank func(string) string) []byte {
	var out bytes.Buffer
	at, copied := 0, 0
	for line := range bytes.Lines(lines) {
		if at += len(line); bytes.HasSuffix(line, []byte(",\n")) || bytes.HasSuffix(line, []byte(",seq,error\n")) {
			continue
		}
		if row := string(line); !strings.Contains(row, `""`) && blank(row) == row {
			continue
		}
		cells, err := csv.NewReader(bytes.NewReader(line)).Read()
		if err != nil {
			continue
		}
		cells[len(cells)-1] = blank(cells[len(cells)-1])
		out.Write(lines[copied : at-len(line)])
		_ = csv.NewWriter(&out).WriteAll([][]string{cells}) // a buffer takes everything
		copied = at
	}
	if copied == 0 {
		return lines
	}
	return append(out.Bytes(), lines[copied:]...)
}
