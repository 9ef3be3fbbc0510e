package expand

import "testing"

func TestOnlyDottedFormsExpand(t *testing.T) {
	for text, want := range map[string]string{
		"http://${api.addr}/${data.First name}": "http://<api.addr>/<data.First name>",
		"${worker-1.port.admin}":                "<worker-1.port.admin>",
		"$${a.b} ${a.b}":                        "${a.b} <a.b>",
		"${HOME} $$ $${HOME} ${f%.txt} ${x:-a.b} ${HOST-127.0.0.1} ${a.": "${HOME} $$ $${HOME} ${f%.txt} ${x:-a.b} ${HOST-127.0.0.1} ${a.",
	} {
		if got, _ := Text(text, func(ref string) (string, error) { return "<" + ref + ">", nil }); got != want {
			t.Errorf("%q = %q, want %q", text, got, want)
		}
	}
}
