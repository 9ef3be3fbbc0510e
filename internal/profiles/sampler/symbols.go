package sampler

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"debug/gosym"
	"encoding/hex"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A function is a named frame. The zero value is none.
type function struct {
	name, file string
	line       int
}

// A binaryFile is the symbols of a program or a shared library.
type binaryFile struct {
	segments []elf.ProgHeader
	symbols  []elf.Symbol // by address
	golang   *gosym.Table
	lines    *dwarf.Data
	named    map[uint64]function // by the symbol's address
}

// mostDWARF is how much debug information is read for the sake of lines.
const mostDWARF = 64 << 20

func openBinary(path string) (*binaryFile, error) {
	f, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	b := &binaryFile{named: map[uint64]function{}}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD {
			b.segments = append(b.segments, p.ProgHeader)
		}
	}
	b.addSymbols(f)
	if debug, err := elf.Open(debugFile(f)); err == nil {
		b.addSymbols(debug)
		_ = debug.Close()
	}
	slices.SortStableFunc(b.symbols, func(x, y elf.Symbol) int { return cmp.Compare(x.Value, y.Value) })
	b.golang = goTable(f, b.symbols)
	if info := f.Section(".debug_info"); b.golang == nil && info != nil && info.Size <= mostDWARF {
		b.lines, _ = f.DWARF() // the names stand without it
	}
	return b, nil
}

func (b *binaryFile) addSymbols(f *elf.File) {
	static, _ := f.Symbols() // a stripped file has none
	dynamic, _ := f.DynamicSymbols()
	for _, s := range append(static, dynamic...) {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Value != 0 {
			b.symbols = append(b.symbols, s)
		}
	}
}

// debugFile is where a distribution's debug package puts a file's symbols.
func debugFile(f *elf.File) string {
	const noteHeader = 16
	if section := f.Section(".note.gnu.build-id"); section != nil {
		if note, _ := section.Data(); len(note) > noteHeader+1 {
			id := hex.EncodeToString(note[noteHeader:])
			return "/usr/lib/debug/.build-id/" + id[:2] + "/" + id[2:] + ".debug"
		}
	}
	return ""
}

// goTable reads the table that a Go program keeps even when it is stripped.
func goTable(f *elf.File, symbols []elf.Symbol) *gosym.Table {
	lines := cmp.Or(f.Section(".gopclntab"), f.Section(".data.rel.ro.gopclntab"))
	text := f.Section(".text")
	if lines == nil || text == nil {
		return nil
	}
	data, err := lines.Data()
	if err != nil || len(data) < 32 {
		return nil
	}
	// With cgo, C's start-up code comes first. Older toolchains record Go's own start in the table.
	start := cmp.Or(f.ByteOrder.Uint64(data[24:]), text.Addr)
	if at := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "runtime.text" }); at >= 0 {
		start = symbols[at].Value
	} else if start < text.Addr || start >= text.Addr+text.Size {
		start = text.Addr
	}
	table, _ := gosym.NewTable(nil, gosym.NewLineTable(data, start))
	return table
}

// clone matches what a compiler adds to the names of a function's variants, and Rust's hash.
var clone = regexp.MustCompile(`(\.(isra|part|constprop|cold|lto_priv|llvm)(\.\d+)?)+$|::h[\da-f]{16}$`)

func (b *binaryFile) name(offset uint64) function {
	var address uint64
	for _, s := range b.segments {
		if s.Off <= offset && offset < s.Off+s.Filesz {
			address = offset - s.Off + s.Vaddr
		}
	}
	if b.golang != nil {
		if f := b.golang.PCToFunc(address); f != nil {
			// Its own file, and not that of what was inlined at this address.
			file, line, _ := b.golang.PCToLine(f.Entry)
			return function{f.Name, file, line}
		}
	}
	at := sort.Search(len(b.symbols), func(i int) bool { return b.symbols[i].Value > address }) - 1
	if at < 0 || b.symbols[at].Size > 0 && address >= b.symbols[at].Value+b.symbols[at].Size {
		return function{}
	}
	s := b.symbols[at]
	if _, known := b.named[s.Value]; !known {
		name, _, _ := strings.Cut(s.Name, "@") // without its version
		demangled := demangle.Filter(clone.ReplaceAllString(name, ""), demangle.NoParams, demangle.NoTemplateParams)
		f := function{name: clone.ReplaceAllString(demangled, "")}
		f.file, f.line = b.place(s.Value)
		b.named[s.Value] = f
	}
	return b.named[s.Value]
}

func (b *binaryFile) place(address uint64) (file string, line int) {
	if b.lines == nil {
		return "", 0
	}
	unit, err := b.lines.Reader().SeekPC(address)
	if err != nil {
		return "", 0
	}
	var entry dwarf.LineEntry
	if lines, _ := b.lines.LineReader(unit); lines == nil || lines.SeekPC(address, &entry) != nil || entry.File == nil {
		return "", 0
	}
	return entry.File.Name, entry.Line
}
