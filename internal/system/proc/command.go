package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/perfcage/perfcage/internal/system/view"
)

// prepare checks a spec, hands its folder to its user, and returns a maker of its command.
func prepare(spec Spec, mark mark) (func() *exec.Cmd, error) {
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		return nil, errors.New("the command is empty")
	}
	dir, err := filepath.Abs(spec.Dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(spec.View.Path(dir)); err != nil {
		return nil, fmt.Errorf("working folder %s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("working folder %s is not a folder", dir)
	}
	path, err := lookPath(spec.View, spec.Command[0], dir, spec.Env)
	if err != nil {
		return nil, err
	}
	credential, err := credentialOf(spec.User)
	if err != nil {
		return nil, err
	}
	if credential != nil && spec.Own != "" {
		if err := chownTree(spec.Own, credential); err != nil {
			return nil, fmt.Errorf("handing a folder to user %s: %w", spec.User, err)
		}
	}
	env := append(slices.Clone(spec.Env), mark.variable())
	return func() *exec.Cmd {
		// In a session of its own it misses the terminal's Ctrl-C, and is stopped in its turn instead.
		attributes := &syscall.SysProcAttr{Setsid: true, Credential: credential}
		return &exec.Cmd{Path: path, Args: spec.Command, Env: env, Dir: dir, SysProcAttr: attributes}
	}, nil
}

// lookPath finds a program as a shell would that had the given folder and environment.
func lookPath(v *view.View, name, dir string, env []string) (string, error) {
	try := func(path string) (string, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		_, err := exec.LookPath(v.Path(path))
		return path, err
	}
	if strings.Contains(name, "/") {
		path, err := try(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf("program %s: %w", path, fs.ErrNotExist)
		case errors.Is(err, fs.ErrPermission):
			return "", fmt.Errorf("program %s is not executable (chmod +x it): %w", path, fs.ErrPermission)
		}
		return path, err
	}
	search, ok := Variables(env)["PATH"]
	if !ok {
		search = "/usr/local/bin:/usr/bin:/bin"
	}
	for _, folder := range filepath.SplitList(search) {
		if path, err := try(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	if _, err := try(name); err == nil {
		return "", fmt.Errorf("%q: %w; for the one in %s, write ./%s", name, exec.ErrNotFound, dir, name)
	}
	return "", fmt.Errorf("%q: %w", name, exec.ErrNotFound)
}

// explainStart words the failures of exec whose errno misleads.
func explainStart(spec Spec, err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("%w (the program exists, so its #! interpreter or its loader is missing; CRLF line ends do that to a script)", err)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%w (it is a script without a #! line, or was built for another platform)", err)
	case errors.Is(err, syscall.EACCES) && spec.User != "":
		return fmt.Errorf("%w (user %s must be able to reach both the program and its working folder)", err, spec.User)
	}
	return err
}

// credentialOf returns nil for our own user. A uid needs no entry in the user database.
func credentialOf(name string) (*syscall.Credential, error) {
	if name == "" {
		return nil, nil
	}
	account, err := user.Lookup(name)
	if _, notNumber := strconv.ParseUint(name, 10, 32); err != nil && notNumber == nil {
		account, err = user.LookupId(name)
		if err != nil {
			account, err = &user.User{Uid: name, Gid: name}, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run as %s: %w", name, err)
	}
	number := func(id string) uint32 {
		n, _ := strconv.ParseUint(id, 10, 32) // ids are decimal on every Unix
		return uint32(n)
	}
	credential := &syscall.Credential{Uid: number(account.Uid), Gid: number(account.Gid)}
	switch self := os.Geteuid(); {
	case int(credential.Uid) == self:
		return nil, nil
	case self != 0:
		return nil, fmt.Errorf("only root can run a process as %s, and this is user %d: leave the user out, or run as root", name, self)
	}
	groups, _ := account.GroupIds() // without them it has its primary group alone
	for _, group := range groups {
		credential.Groups = append(credential.Groups, number(group))
	}
	return credential, nil
}

// chownTree changes the owner of a tree. An earlier process may have left links in it, and none is followed out.
func chownTree(dir string, to *syscall.Credential) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // nothing was written through it
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = root.Lchown(path, int(to.Uid), int(to.Gid))
		}
		if errors.Is(err, fs.ErrNotExist) { // a running process may share the folder
			return nil
		}
		return err
	})
}
