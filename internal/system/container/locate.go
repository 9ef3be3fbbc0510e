package container

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
)

// A Locator gives the name by which the engine finds a file or folder that a scenario names. The engine is in no
// side's view, and would take the workspace's path for head's. A nil Locator leaves each name as it is.
type Locator func(b Bind) (string, error)

// Volumes is those of a [Spec], as the engine must be told them.
func (locate Locator) Volumes(mounts []string) (located []string, err error) {
	for _, mount := range mounts {
		if binds := Binds(nil, []string{mount}); locate != nil && len(binds) == 1 {
			source, err := locate(binds[0])
			if err != nil {
				return nil, err
			}
			mount = source + mount[strings.Index(mount, ":"):]
		}
		located = append(located, mount)
	}
	return located, nil
}

// model is compose's, as JSON and as the engine must be told it.
func (locate Locator) model(given object) ([]byte, error) {
	content, err := json.Marshal(given)
	if locate == nil || err != nil {
		return content, err
	}
	var model object
	copied := json.NewDecoder(bytes.NewReader(content))
	copied.UseNumber()
	errs := []error{copied.Decode(&model)}
	move := func(o object, key string, writable bool) {
		if path, _ := o[key].(string); filepath.IsAbs(path) {
			o[key], err = locate(Bind{filepath.Clean(path), writable})
			errs = append(errs, err)
		}
	}
	for name := range child(model, "services") {
		service := child(model, "services", name)
		for _, item := range items(service["volumes"]) {
			if mount, _ := item.(object); mount["type"] == "bind" {
				move(mount, "source", mount["read_only"] != true)
			}
		}
		build := child(service, "build")
		move(build, "context", false)
		move(build, "dockerfile", false)
		for context := range child(build, "additional_contexts") {
			move(child(build, "additional_contexts"), context, false)
		}
	}
	for _, kind := range []string{"configs", "secrets"} {
		for name := range child(model, kind) {
			move(child(model, kind, name), "file", false)
		}
	}
	content, err = json.Marshal(model)
	return content, errors.Join(append(errs, err)...)
}
