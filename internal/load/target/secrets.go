package target

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// HideData tells secret every cell of a data file that stands in one of these columns, or in another whose name says that it is one.
func HideData(path string, columns []string, secret func(string)) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	table, _ := data.Read(path, columns)
	b := &builder{data: table, system: System{Secret: secret}}
	b.hideData()
	for _, name := range columns {
		b.hideColumn(name)
	}
}

func (b *builder) hideData() {
	for i := 0; b.data != nil && i < len(b.data.Columns); i++ {
		if redact.InData(b.data.Columns[i]) {
			b.hideColumn(b.data.Columns[i])
		}
	}
}

func (b *builder) hideColumn(name string) {
	if slices.Contains(b.hidden, name) {
		return
	}
	if b.hidden = append(b.hidden, name); b.data == nil || b.checking || b.data.Column(name) < 0 {
		return
	}
	for cell := range b.data.Cells(b.data.Column(name)) {
		b.system.Secret(cell)
	}
}

// maxSearchedBody is how much of a body is searched for secrets that are written out.
const maxSearchedBody = 1 << 20

var (
	fieldName      = regexp.MustCompile(`\.(?:headers|metadata|form|multipart)\.(.+)$`)
	refPlaceholder = regexp.MustCompile(`perfcageRef(\d+)x`)
)

// hideSent marks as secret whatever a text of a request puts under a secret's name: a value that is
// written out, a column of data or a capture. path says where the text stands.
func (b *builder) hideSent(path, source string) {
	var text strings.Builder
	parts := expand.Parse(source[:min(len(source), maxSearchedBody)])
	for i, part := range parts {
		if text.WriteString(part.Text); part.Ref != "" {
			fmt.Fprintf(&text, "perfcageRef%dx", i)
		}
	}
	secrets := redact.Sent(text.String())
	if name := fieldName.FindStringSubmatch(path); name != nil {
		secrets = append(secrets, redact.Field(name[1], text.String())...)
	}
	for _, secret := range secrets {
		refs := refPlaceholder.FindAllStringSubmatch(secret, -1)
		if refs == nil {
			b.system.Secret(secret)
		}
		for _, placeholder := range refs {
			i, _ := strconv.Atoi(placeholder[1])
			ref := parts[min(i, len(parts)-1)].Ref
			if column, isData := strings.CutPrefix(ref, "data."); isData {
				b.hideColumn(column)
			} else {
				b.sentAsSecret = append(b.sentAsSecret, ref)
			}
		}
	}
}

// hide marks the secrets in a value that goes by that name.
func (b *builder) hide(name, value string) {
	for _, secret := range redact.Field(name, value) {
		b.system.Secret(secret)
	}
}

// hideToken is for a value whose name does not say that it is a secret.
func (b *builder) hideToken(value string) {
	if len(value) >= shortestToken {
		b.system.Secret(value)
	}
}
