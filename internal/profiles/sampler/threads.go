package sampler

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

const (
	// stackRead is how much of a blocked thread's stack is read. Frames beyond it are lost.
	stackRead = 32 << 10
	mostDepth = 127 // as the kernel's
)

// blockedThreads lists the threads that are blocked in a system call.
func blockedThreads(p *process, memory io.ReaderAt) (found []blocked) {
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.pid)) // it may have ended
	buffer := make([]byte, stackRead)
	for _, thread := range threads {
		// The call's number, six arguments, the stack pointer and the instruction pointer; or else fewer fields.
		file := "task/" + thread.Name() + "/syscall"
		line, at := readProc(p.pid, file), now()
		fields := strings.Fields(line)
		if len(fields) != 9 {
			continue
		}
		call := make([]uint64, len(fields))
		call[0], _ = strconv.ParseUint(fields[0], 10, 64)
		for i := 1; i < len(call); i++ {
			call[i] = hexadecimal(fields[i])
		}
		kind, waits := syscallWait(p.pid, call)
		if !waits {
			continue
		}
		b := blocked{kind: kind, at: at, chain: []uint64{call[8]}}
		b.thread, _ = strconv.Atoi(thread.Name())
		if !p.python {
			n, _ := memory.ReadAt(buffer, int64(call[7])) // the stack may end sooner
			if readProc(p.pid, file) != line {
				continue // it has moved on, and the stack may be torn
			}
			b.chain = append(b.chain, callers(p, call[7], buffer[:n])...)
			b.top = append(b.top, buffer[:min(n, 8*stackWords)]...)
		}
		found = append(found, b)
	}
	return found
}

// callers finds the chain of frame pointers in a stack that begins at sp, since /proc does not give the register. A frame
// is a pointer further up the stack, then a return address. Remains of earlier calls look the same, but seldom make
// as long a chain. Of those that lead to the same frame, the innermost is taken.
func callers(p *process, sp uint64, stack []byte) (chain []uint64) {
	const searched = 16 << 10
	reach := -1
	for first := 0; first < searched && first+16 <= len(stack); first += 8 {
		if word(stack, first) <= sp+uint64(first) || word(stack, first) > sp+stackRead {
			continue
		}
		if _, inFile := p.find(word(stack, first+8)); !inFile && !p.jit {
			continue
		}
		if found, end := follow(sp, stack, first); end != reach && len(found) > max(1, len(chain)) {
			chain, reach = found, end
		}
	}
	return chain
}

// follow returns the return addresses from the frame at an offset in the stack, and the offset of the last frame.
func follow(sp uint64, stack []byte, at int) (chain []uint64, end int) {
	for at+16 <= len(stack) && len(chain) < mostDepth {
		next, caller := word(stack, at)-sp, word(stack, at+8)
		if caller < 1<<16 || caller-sp < stackRead { // no code lies there
			break
		}
		chain, end = append(chain, caller), at
		if next <= uint64(at) || next >= uint64(len(stack)) || next%8 != 0 {
			break
		}
		at = int(next)
	}
	return chain, end
}
