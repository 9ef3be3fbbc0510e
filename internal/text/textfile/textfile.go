// Package textfile turns bytes into text, as editors, shells and spreadsheets save it. Small files
// go through Read; a reader that streams uses its two steps, Wide and Narrow.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// Read returns the file at path, which may be a pipe, as UTF-8 with LF line ends and no byte order
// mark. The warning is empty unless the file was not Unicode. A file of more than limit bytes is
// refused without being read to its end. The warning and every error name the path.
func Read(path string, limit int64) (text []byte, warning string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = file.Close() }()
	raw, err := readAll(file, limit+1)
	if err != nil {
		return nil, "", err
	}
	if int64(len(raw)) > limit {
		return nil, "", fmt.Errorf("%s: larger than the limit of %s", path, size(limit))
	}
	text, legacy, err := decode(raw)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	if legacy {
		warning = LegacyWarning(path)
	}
	return text, warning, nil
}

// readAll reads up to limit bytes, in one allocation if the file has a size.
func readAll(file *os.File, limit int64) ([]byte, error) {
	in := io.LimitReader(file, limit)
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return io.ReadAll(in)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = buffer.ReadFrom(in)
	return buffer.Bytes(), err
}

func size(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
