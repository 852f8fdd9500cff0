package protobuf

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"streamsql/connectors/format"
	"streamsql/internal/sqlerr"
)

// loadFiles returns the files of the table's schema.
func loadFiles(s format.Schema) ([]protoreflect.FileDescriptor, error) {
	if schemaText.IsSet(s.Options) == schemaFile.IsSet(s.Options) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "exactly one of the options %q and %q is required", schemaText.Key(), schemaFile.Key()).
			WithHint("No Java class is loaded here, so the message's definition must be given.")
	}
	given, path := schemaFile, s.Path(schemaFile.Get(s.Options))
	var files []protoreflect.FileDescriptor
	var err error
	switch {
	case schemaText.IsSet(s.Options):
		const name = "schema"
		given = schemaText
		files, err = compile(name, &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(map[string]string{name: given.Get(s.Options)})})
	case filepath.Ext(path) == ".proto":
		files, err = compile(filepath.Base(path), &protocompile.SourceResolver{ImportPaths: []string{filepath.Dir(path)}})
	default:
		files, err = readDescriptorSet(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "could not read the schema of option %q: %w", given.Key(), err)
	} else if err != nil {
		return nil, given.Invalid("%v", err)
	}
	return files, nil
}

func compile(name string, resolver protocompile.Resolver) ([]protoreflect.FileDescriptor, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	files, err := compiler.Compile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	return []protoreflect.FileDescriptor{files[0]}, nil
}

func readDescriptorSet(path string) (files []protoreflect.FileDescriptor, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if proto.Unmarshal(data, &set) != nil {
		return nil, errors.New("the file is not a descriptor set, and its name does not end in .proto")
	}
	registry, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	for _, f := range set.File {
		if file, err := registry.FindFileByPath(f.GetName()); err == nil && file.Package() != "google.protobuf" {
			files = append(files, file)
		}
	}
	return files, nil
}

// findMessage returns the message that the options name.
func findMessage(s format.Schema) (protoreflect.MessageDescriptor, error) {
	files, err := loadFiles(s)
	if err != nil {
		return nil, err
	}
	name := strings.ReplaceAll(messageName.Get(s.Options), "$", ".")
	var found []protoreflect.MessageDescriptor
	var all []string
	best := 0
	var visit func(protoreflect.MessageDescriptors)
	visit = func(messages protoreflect.MessageDescriptors) {
		for i := range messages.Len() {
			m := messages.Get(i)
			if m.IsMapEntry() {
				continue
			}
			all = append(all, string(m.FullName()))
			// A Java class has another package, and perhaps an outer class, before the name within the file.
			local := strings.TrimPrefix(string(m.FullName()), string(m.ParentFile().Package())+".")
			score := 0
			switch {
			case name == "":
				score = 1
			case name == string(m.FullName()):
				score = len(name) + 1
			case strings.HasSuffix("."+name, "."+local):
				score = len(local)
			}
			if score > best {
				best, found = score, nil
			}
			if score == best && score > 0 {
				found = append(found, m)
			}
			if name != "" {
				visit(m.Messages())
			}
		}
	}
	for _, file := range files {
		visit(file.Messages())
	}
	if len(found) != 1 {
		return nil, messageName.Invalid("it must name one message of the schema").WithHint("The messages are %s.", strings.Join(all, ", "))
	}
	return found[0], nil
}
