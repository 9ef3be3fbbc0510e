package sampler

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	"github.com/perfcage/perfcage/internal/profiles"
)

// The offsets in the runtime's g, on 64-bit machines. The linker and cgo know the first of them, and they have not moved
// in many releases. Go 1.25 dropped a word before sched.bp, which the stack pointer of a system call follows.
const (
	gStackLow, gStackHigh, gSP, gPC, gSelf, gBP, gOlderBP, gRead = 0, 8, 56, 64, 72, 96, 104, 120

	mostGoroutines = 1 << 22
	// Of more than goroutinesRead, every nth is read and stands for n.
	goroutinesRead = 512
	mostData       = 64 << 20
)

// goroutines reads a running Go program's goroutines. Nothing is stopped or locked, so whatever is read may be torn.
type goroutines struct {
	process *process
	memory  io.ReaderAt
	all     uint64 // the address of runtime.allgs
}

// findGoroutines returns nil for another kind of program.
func findGoroutines(p *process, memory io.ReaderAt) *goroutines {
	f, err := elf.Open(fmt.Sprintf("/proc/%d/exe", p.pid))
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // only read
	bss := f.Section(".bss")
	if bss == nil || f.Section(".go.buildinfo") == nil || f.Class != elf.ELFCLASS64 || len(p.mappings) == 0 {
		return nil
	}
	for _, code := range f.Progs {
		if code.Type == elf.PT_LOAD && code.Flags&elf.PF_X != 0 {
			m := p.mappings[0] // the program's own
			g := &goroutines{process: p, memory: memory}
			if g.find(bss.Addr+m.start-m.offset-(code.Vaddr-code.Off), min(bss.Size, mostData)) {
				return g
			}
		}
	}
	return nil
}

func (g *goroutines) read(address, size uint64) []byte {
	b := make([]byte, size)
	n, _ := g.memory.ReadAt(b, int64(address)) // the callers see that it is short
	return b[:n]
}

func isG(state []byte, address uint64) bool {
	return address != 0 && len(state) == gRead && word(state, gSelf) == address
}

// find needs no symbols: runtime.allgs is the variable that is a slice of pointers to what points at itself as a g does.
func (g *goroutines) find(start, size uint64) bool {
	const least = 3 // the main goroutine and the runtime's own
	data := g.read(start&^7, size)
	for at := 0; at+24 <= len(data); at += 8 {
		length, capacity := word(data, at+8), word(data, at+16)
		if word(data, at) == 0 || length < least || length > capacity || capacity > mostGoroutines {
			continue
		}
		first, found := g.read(word(data, at), 8*least), 0
		for i := 0; i+8 <= len(first); i += 8 {
			if state := g.read(word(first, i), gRead); isG(state, word(first, i)) {
				found++
			}
		}
		if found == least {
			g.all = start&^7 + uint64(at)
			return true
		}
	}
	return false
}

// blocked lists the goroutines that are off a thread or in a system call. Their innermost functions tell which of them wait.
func (g *goroutines) blocked() (found []blocked) {
	header := g.read(g.all, 16)
	if len(header) < 16 {
		return nil
	}
	all := g.read(word(header, 0), 8*min(word(header, 8), mostGoroutines))
	step := 1 + len(all)/8/goroutinesRead
	for at := 8 * rand.N(step); at+8 <= len(all); at += 8 * step {
		if chain, kind := g.stack(word(all, at)); chain != nil {
			found = append(found, blocked{kind: kind, chain: chain, others: int64(step - 1)})
		}
	}
	return found
}

func (g *goroutines) stack(address uint64) (chain []uint64, kind string) {
	kind = offThread
	state := g.read(address, gRead)
	if !isG(state, address) {
		return nil, ""
	}
	sp, high := word(state, gSP), word(state, gStackHigh)
	if sp < word(state, gStackLow) || sp >= high { // it is running, or has ended
		return nil, ""
	}
	bp := word(state, gBP)
	if bp-sp+8 >= high-sp { // on arm64 it is the word below sp
		bp = word(state, gOlderBP)
	}
	sp -= 8
	stack := g.read(sp, min(high-sp, stackRead))
	if bp-sp < uint64(len(stack)) {
		chain, _ = follow(sp, stack, int(bp-sp))
	} else {
		chain = callers(g.process, sp, stack) // older versions do not save it at a system call
	}
	if string(g.read(address, gRead)) != string(state) {
		return nil, ""
	}
	// One that has come back from a system call keeps sched, and clears only syscallsp.
	if word(state, gOlderBP) == sp+8 || word(state, gOlderBP+8) == sp+8 {
		kind = inSyscall
	}
	return append([]uint64{word(state, gPC)}, chain...), kind
}

// askGoroutines has a pprof endpoint list them, which stops the world for a moment.
func askGoroutines(ctx context.Context, url string) (found []blocked, err error) {
	p, err := profiles.Goroutines(ctx, url)
	if err != nil {
		return nil, err
	}
	for _, sample := range p.Sample {
		b := blocked{kind: offThread, others: sample.Value[0] - 1, frames: []frame{}}
		for _, location := range sample.Location {
			for _, line := range location.Line {
				if f := line.Function; f != nil && f.Name != "" {
					b.frames = append(b.frames, frame{name: f.Name, source: f.Filename, line: int(f.StartLine)})
				}
			}
		}
		if len(b.frames) > 0 && strings.HasPrefix(b.frames[0].name, "syscall.") {
			b.kind = inSyscall
		}
		found = append(found, b)
	}
	return found, nil
}
