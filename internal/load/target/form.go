package target

import (
	"bytes"
	"cmp"
	"fmt"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/scenario/expand"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// FormType is the media type of a form that is not multipart.
const FormType = "application/x-www-form-urlencoded"

// formText encodes the fields' own text, and leaves their references to be filled in.
func formText(fields []schema.Field) string {
	var b strings.Builder
	encode := func(source string) {
		for _, piece := range expand.Parse(source) {
			b.WriteString(url.QueryEscape(piece.Text))
			if piece.Ref != "" {
				b.WriteString("${" + piece.Ref + "}")
			}
		}
	}
	for i, field := range fields {
		if i > 0 {
			b.WriteByte('&')
		}
		encode(field.Name)
		b.WriteByte('=')
		encode(field.Value)
	}
	return b.String()
}

func (b *builder) form(path string, fields []schema.Field, headers map[string]named) fill.Template {
	if _, stated := headers["Content-Type"]; !stated {
		headers["Content-Type"] = named{"Content-Type", FormType}
	}
	for _, field := range fields {
		b.hideSent(path+"."+field.Name, field.Value)
	}
	return b.template(path, formText(fields), fill.Form)
}

// multipart also gives the Content-Type its boundary: the user's, or else one that no value will hold.
func (b *builder) multipart(path string, parts []schema.Part, headers map[string]named) (all body) {
	var framing bytes.Buffer
	w := multipart.NewWriter(&framing)
	mediaType, parameters, err := mime.ParseMediaType(cmp.Or(headers["Content-Type"].value, "multipart/form-data"))
	if err != nil || !strings.HasPrefix(mediaType, "multipart/") || w.SetBoundary(cmp.Or(parameters["boundary"], w.Boundary())) != nil {
		b.problems.Add(path, "cannot be sent under the Content-Type in headers; drop that header")
		return all
	}
	parameters["boundary"] = w.Boundary()
	headers["Content-Type"] = named{"Content-Type", mime.FormatMediaType(mediaType, parameters)}

	for _, part := range parts {
		at := path + "." + part.Name
		_, _ = w.CreatePart(b.partHeader(at, part)) // a buffer takes everything
		all.add(b.template(at, framing.String(), fill.PartHeader))
		framing.Reset()
		if part.File != "" {
			b.addFile(&all, at+".file", part.File)
		} else {
			all.add(b.template(at, part.Value, fill.Plain))
		}
	}
	_ = w.Close()
	all.add(fill.Literal(framing.Bytes()))
	return all
}

// partHeader describes a part as a browser would.
func (b *builder) partHeader(path string, part schema.Part) textproto.MIMEHeader {
	switch {
	case part.Name == "":
		b.problems.Add(path, "a part needs a name")
	case part.File != "" && part.Value != "":
		b.problems.Add(path, "has both a file and a value; keep one")
	case strings.ContainsAny(part.ContentType, "\r\n"):
		b.problems.Add(path+".content_type", "must be one line")
	}
	if part.File != "" && part.Filename == "" {
		name, _ := expand.Text(part.File, b.system.Lookup) // reading the file reports a mistake
		part.Filename = strings.ReplaceAll(filepath.Base(name), "${", "$${")
	}
	disposition := fmt.Sprintf(`form-data; name="%s"`, fill.InPartHeader(part.Name))
	if part.Filename != "" {
		disposition += fmt.Sprintf(`; filename="%s"`, fill.InPartHeader(part.Filename))
		part.ContentType = cmp.Or(part.ContentType, mime.TypeByExtension(filepath.Ext(part.Filename)), "application/octet-stream")
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if part.ContentType != "" {
		header.Set("Content-Type", part.ContentType)
	}
	return header
}
