package target

import (
	"bytes"
	"io"
	"os"

	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/text/input"
)

// maxInlineFile is the longest file that is kept in memory as a part of its request. A longer one is read each time that it is sent.
const maxInlineFile = 1 << 20

// body is what a request carries: texts, with long files between them. The zero value is empty.
type body struct {
	files []bodyFile
	tail  fill.Template
}

type bodyFile struct {
	before fill.Template
	file   io.ReaderAt
	size   int64
}

func (b *body) add(t fill.Template) { b.tail = fill.Join(b.tail, t) }

// static reports whether its bytes can be built once.
func (b *body) static() bool { return len(b.files) == 0 && b.tail.Static() }

// fill gives the body of one operation, and its length. That is appended to buffer, or with a long file is what upload opens.
func (b *body) fill(buffer []byte, v *fill.Values) (text []byte, upload func() io.Reader, length int64) {
	if len(b.files) == 0 {
		text = b.tail.Append(buffer, v)
		return text, nil, int64(len(text))
	}
	var pieces []*io.SectionReader
	addText := func(t *fill.Template) {
		text := t.Append(nil, v)
		pieces, length = append(pieces, io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text)))), length+int64(len(text))
	}
	for i := range b.files {
		f := &b.files[i]
		addText(&f.before)
		pieces, length = append(pieces, io.NewSectionReader(wholeFile{f.file}, 0, f.size)), length+f.size
	}
	addText(&b.tail)
	return buffer, func() io.Reader {
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = io.NewSectionReader(piece.Outer())
		}
		return io.MultiReader(readers...)
	}, length
}

// wholeFile is never read past the length that was announced, so even its end is an error.
type wholeFile struct{ file io.ReaderAt }

func (f wholeFile) ReadAt(p []byte, offset int64) (int, error) {
	n, _ := f.file.ReadAt(p, offset)
	if n < len(p) {
		return 0, h1.ErrUpload
	}
	return n, nil
}

// addFile adds a file's bytes to a body, and returns the first of them.
func (b *builder) addFile(to *body, path, source string) (start []byte) {
	file, size := b.openFile(path, source)
	if file == nil {
		return nil
	}
	if size <= maxInlineFile {
		start = b.readFile(path, file)
		to.add(fill.Literal(start))
		return start
	}
	start = make([]byte, maxInlineFile)
	_, err := io.ReadFull(file, start)
	b.problems.Check(path, err)
	to.files, to.tail = append(to.files, bodyFile{to.tail, file, size}), fill.Template{}
	b.shared.keep(file)
	return start
}

// wholeFile reads a file as bytes. It returns nil if there is none to read yet.
func (b *builder) wholeFile(path, source string) []byte {
	if file, _ := b.openFile(path, source); file != nil {
		return b.readFile(path, file)
	}
	return nil
}

// openFile gives a pipe no size.
func (b *builder) openFile(path, source string) (file *os.File, size int64) {
	name, ok := b.file(path, source)
	if !ok {
		return nil, 0
	}
	b.files = append(b.files, name)
	file, err := input.Open(name)
	if !b.problems.Check(path, err) {
		return nil, 0
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	return file, size
}

// readFile also closes it.
func (b *builder) readFile(path string, file *os.File) []byte {
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxReadFile+1))
	if b.problems.Check(path, err) && len(content) > maxReadFile {
		b.problems.Add(path, "%s is larger than the %d MiB that can be held; only a body in an ordinary file is streamed", file.Name(), maxReadFile>>20)
	}
	return content
}
