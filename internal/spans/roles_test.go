package spans

import (
	"fmt"
	"strings"
	"testing"
)

func TestColumnsAreToldByTheirValues(t *testing.T) {
	const head, row = "trace_id,span_id,parent_id,service,name,start,duration_ms,", "$T,$S,$P,$service,$name,$iso,$Dms,"
	either := func(data, ok, failed string) string {
		return strings.NewReplacer("false", ok, "true", failed).Replace(data)
	}
	for name, c := range map[string]struct {
		data string
		want [2]Flags
	}{
		"t and f":               {either(rowsOf(head+"is_error\n", row+"$failed\n", "N/A"), "f", "t"), [2]Flags{0, Failed}},
		"German":                {either(rowsOf(head+"failed\n", row+"$failed\n", "#N/A"), "FALSCH", "WAHR"), [2]Flags{0, Failed}},
		"success":               {either(rowsOf(head+"success\n", row+"$failed\n", "none"), "yes", "no"), [2]Flags{0, Failed}},
		"messages":              {either(rowsOf(head+"error\n", row+"$failed\n", ""), "n/a", "no route"), [2]Flags{0, Failed}},
		"HTTP":                  {either(rowsOf(head+"status_code\n", row+"$failed\n", ""), "404", "503"), [2]Flags{0, Failed}},
		"gRPC":                  {either(rowsOf(head+"status_code\n", row+"$failed\n", ""), "0", "14"), [2]Flags{0, Failed}},
		"HTTP beside a status":  {rowsOf(head+"status_code,status\n", row+"200,$status\n", ""), [2]Flags{0, Failed}},
		"HTTP beside UNSET":     {either(rowsOf(head+"status,http_status_code\n", row+"UNSET,$failed\n", ""), "200", "503"), [2]Flags{0, Failed}},
		"HTTP beside OK":        {either(rowsOf(head+"status,http_status_code\n", row+"OK,$failed\n", ""), "200", "503"), [2]Flags{0, 0}},
		"a type of error":       {either(rowsOf(head+"status,error_type\n", row+"Unset,$failed\n", ""), "", "Timeout"), [2]Flags{0, Failed}},
		"no column":             {rowsOf(head+"note\n", row+"$failed\n", ""), [2]Flags{NoOutcome, NoOutcome}},
		"words for a status":    {either(rowsOf(head+"status\n", row+"$failed\n", ""), "ok", "kaputt"), [2]Flags{0, NoOutcome}},
		"words for no and yes":  {either(rowsOf(head+"error\n", row+"$failed\n", ""), "ei", "kyllä"), [2]Flags{NoOutcome, NoOutcome}},
		"a parent by its ids":   {rowsOf(strings.Replace(head, "parent_id", "from", 1)+"depth,error\n", "$T,0000000$S,0000000$P,$service,$name,$iso,$Dms,1,$failed\n", ""), [2]Flags{0, Failed}},
		"an error key, at last": {rowsOf("", `{"trace":"$T","span":"$S","parent":"$P","app":"$service","name":"$name","ts":$ms,"dur_ms":$Dms}`+"\n", "") + `{"error":true}`, [2]Flags{0, 0}},
	} {
		s := mustRead(t, c.data)
		if q := s.Quality; s.Len() != 24 || [2]Flags(s.Flags) != c.want || s.Parent[1] != 0 || q.MissingParents+q.Lost()+len(q.Unlinked) != 0 {
			t.Errorf("%s: flags %v, parents %v, %+v", name, s.Flags[:2], s.Parent[:2], q)
		}
	}
}

func TestAnInputWithoutParentsSaysSo(t *testing.T) {
	s := mustRead(t, rowsOf("trace_id,span_id,request,name,start,duration_ms\n", "$T,0000000$S,$T,$name,$iso,$Dms\n", ""))
	if fmt.Sprint(s.Quality.Unlinked) != "[standard input]" {
		t.Errorf("%+v", s.Quality)
	}
}

func TestEveryRowIsReadOrIsDamage(t *testing.T) {
	const at = ",2023-11-14T22:13:20Z,"
	for row, want := range map[string][2]int{ // spans, and lost
		"99,,,web,get" + at + "9,false":       {25, 0},
		",7,,web,get" + at + "9,false":        {24, 1},
		"99,7,,web,get" + at + "soon,false":   {24, 1},
		"99,7,,web,get" + at + "9,\"no route": {24, 1},
		"4bf92f3577":                          {24, 1},
		"Total,,,,,,192,":                     {24, 0},
		"(24 rows)":                           {24, 0},
	} {
		s := mustRead(t, plainHeader+row+"\n"+rowsOf("", plainRow, ""))
		if loss := s.Quality.Loss; s.Len() != want[0] || s.Quality.Lost() != want[1] || len(loss.Known)+loss.Unknown != want[1] {
			t.Errorf("%s: %d spans, %+v", row, s.Len(), s.Quality)
		}
	}
}

func TestNamesThatLookAlikeAreOne(t *testing.T) {
	var list []Span
	for n, name := range []string{"GET /café", "\x1b[32mGET\x1b[0m /café", "GET\u00a0/café", "GET /ca\u200bfé ", "GET /cafe\u0301", "PUT  /a"} {
		list = append(list, Span{Trace: uint64(n + 1), Service: "web" + strings.Repeat("\ufeff", n%2), Name: name})
	}
	s := Build(list)
	if got := fmt.Sprint(s.Ops, s.Named("web", "PUT /a")); got != "[{web GET /café} {web PUT  /a}] [false true]" {
		t.Error(got)
	}
}

func TestAQueryOrACredentialIsNeverShownWhole(t *testing.T) {
	const query = "SELECT a FROM t WHERE k = 'hidden'"
	data := fmt.Sprintf(`{"traceId":"1","id":"2","name":%q,"timestamp":1,"duration":1,"tags":{"db.query.text":%[1]q,"sql":%[1]q,"error":"failed: %[1]s",`+
		`"db.query.parameter.0":"hidden","http.request.header.authorization":"hidden","url.full":"https://u:hidden@a/?token=hidden"}}`, query)
	for _, opts := range []Options{{}, {Export: true}} {
		s := readWith(t, data, opts)
		own, _ := s.Recorded(0)
		if shown := fmt.Sprint(s.Ops, s.Attributes, own, s.Message(0)); strings.Contains(shown, "hidden") || !s.Named("", query)[0] {
			t.Error(shown)
		}
	}
}

func TestFootersAreNoDamageUnlessTheySaySo(t *testing.T) {
	rows := rowsOf("trace_id,span_id,parent_id,service,name,start,duration_ms,note\n", "$T,$S,$P,$service,$name,$iso,$Dms,\n", "")
	const row = "f1,f2,,web,get,2023-11-14T22:13:20Z,"
	for last, want := range map[string]Loss{
		"24 rows selected.": {}, "24 rows in set (0.01 sec)": {}, "Exported by ops, 1 March 2026": {}, ",,,,,Average,10,": {},
		row + "1,\"INSERT INTO t (a,b,c,d,e,f,g,h,i)\nVALUES (1,2,3,4,5,6,7,8,9)\"": {},
		"ERROR:  canceling statement due to statement timeout":                      {Unbounded: true}, "... 4000 more rows truncated": {Unbounded: true},
		row + "1,200,": {Unknown: 1},
	} {
		if q := mustRead(t, rows+last+"\n").Quality; fmt.Sprint(q.Loss) != fmt.Sprint(want) {
			t.Errorf("%s: %+v, %q", last, q.Loss, q.Problems)
		}
	}
}
