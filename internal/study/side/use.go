package side

import (
	"maps"
)

type set = map[string]bool

// use is what a side has been seen to use. A path in its checkout is relative, and any other absolute.
type use struct {
	described set  // what its scenario and compose files were read from, and the links that led it to other files
	read      set  // the files that its builds and rounds have read or run
	ran       set  // of those, the programs
	readLive  set  // of those, what its rounds have read
	wrote     set  // in its checkout or a private folder
	sought    set  // what is absent from its checkout
	loaded    set  // the load's files, which perfcage itself reads
	mounted   bool // a container was given a part of its checkout or its build

	// The rest are of places that the sides share.
	found     set // the files that it read, or tried to, without having written them in that session
	noticed   set // those whose presence it learnt so
	expected  set // the folders that its rounds would have made, had they not been there
	changed   set // the files that it wrote, but for appending
	appended  set
	held      set // the files and addresses that its rounds wrote or listened at
	connected set // addresses and sockets
	unseen    bool
}

func newUse() (u use) {
	for _, s := range u.sets() {
		*s = set{}
	}
	return u
}

func (u *use) sets() []*set {
	return []*set{
		&u.described, &u.read, &u.ran, &u.readLive, &u.wrote, &u.sought, &u.loaded,
		&u.found, &u.noticed, &u.expected, &u.changed, &u.appended, &u.held, &u.connected,
	}
}

func (u *use) add(more use) {
	for i, s := range more.sets() {
		maps.Copy(*u.sets()[i], *s)
	}
	u.mounted = u.mounted || more.mounted
}
