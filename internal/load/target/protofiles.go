package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/perfcage/perfcage/internal/text/textfile"
)

const maxProtoFile = 16 << 20

// descriptors reads a call's descriptor set or .proto source. It returns nil if there is none to read yet.
func (b *builder) descriptors(path string, spec grpcSpec) []*descriptorpb.FileDescriptorProto {
	isSource := strings.EqualFold(filepath.Ext(spec.Descriptors), ".proto")
	if len(spec.ImportPaths) > 0 && !isSource {
		b.problems.Add(path+".import_paths", "are for the imports of a .proto file; name it in descriptors")
	}
	content, set := b.wholeFile(path+".descriptors", spec.Descriptors), &descriptorpb.FileDescriptorSet{}
	switch {
	case content == nil:
		return nil
	case proto.Unmarshal(content, set) == nil && len(set.File) > 0 && set.File[0].GetName() != "":
		return set.File
	case !isSource:
		b.problems.Add(path+".descriptors", "neither a .proto file nor a descriptor set; make one with protoc --include_imports --descriptor_set_out=FILE")
		return nil
	}
	var roots []string
	for _, source := range spec.ImportPaths {
		root, ok := b.file(path+".import_paths", source)
		if !ok {
			return nil
		}
		roots = append(roots, root)
	}
	name, _ := b.file(path+".descriptors", spec.Descriptors)
	var telling sync.Mutex
	files, err := compileProto(name, roots, func(path string) {
		telling.Lock()
		defer telling.Unlock()
		if b.system.Imported != nil {
			b.system.Imported(path)
		}
	})
	b.problems.Check(path+".descriptors", err)
	return files
}

// compileProto looks for imports under roots, then beside the file, then in each folder above it.
func compileProto(name string, roots []string, opened func(path string)) ([]*descriptorpb.FileDescriptorProto, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	for dir := name; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		roots = append(roots, dir)
	}
	open := func(imported string) (io.ReadCloser, error) {
		for _, root := range roots {
			path := filepath.Join(root, imported)
			if imported == filepath.Base(name) {
				path = name
			}
			if content, _, err := textfile.Read(path, maxProtoFile); !errors.Is(err, fs.ErrNotExist) {
				opened(path)
				return io.NopCloser(bytes.NewReader(content)), err
			}
		}
		return nil, fmt.Errorf("the import %q is not found; add its folder to import_paths", imported)
	}
	resolver := protocompile.CompositeResolver{&protocompile.SourceResolver{Accessor: open}, protocompile.ResolverFunc(commonImport)}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	compiled, err := compiler.Compile(context.Background(), filepath.Base(name))
	if err != nil {
		return nil, err
	}
	return withImports(nil, compiled[0], map[string]bool{}), nil
}

func withImports(files []*descriptorpb.FileDescriptorProto, file protoreflect.FileDescriptor, seen map[string]bool) []*descriptorpb.FileDescriptorProto {
	if seen[file.Path()] {
		return files
	}
	seen[file.Path()] = true
	for i := range file.Imports().Len() {
		files = withImports(files, file.Imports().Get(i).FileDescriptor, seen)
	}
	return append(files, protodesc.ToFileDescriptorProto(file))
}
