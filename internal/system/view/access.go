package view

import "syscall"

// An Observer is told of a call before the kernel acts on it. An answer other than zero is the call's error.
type Observer func(v *View, a Access) syscall.Errno

// Access is one use of a file or an address. A call that fails is a use too.
type Access struct {
	Op Op
	// Path has its links followed, and Named is as the call gave it, but absolute. Both are empty for an Address.
	Path, Named string
	Address     string // HOST:PORT, or @NAME for an abstract socket
}

// Op is a kind of use.
type Op int

// The kinds. Those from Append to Remove change the file system.
const (
	Look       Op = iota // asks whether it is there, or what it is like
	AskToWrite           // asks whether it may be written
	List
	Read
	Run
	Append
	CreateOwn // makes what is not there yet, for its user alone, as mktemp does
	MakeFolder
	Write
	Remove
	Bind
	Connect
	Unseen // the process lets nobody read the call's arguments
)

// Changes reports whether the access would change the file system.
func (a Access) Changes() bool { return a.Path != "" && a.Op >= Append && a.Op <= Bind }
