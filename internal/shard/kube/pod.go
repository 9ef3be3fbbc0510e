package kube

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/system/clock"
)

// A pod's progress is these files in its working folder, in the order in which they appear.
const (
	given = "given" // its files have come
	ready = "ready" // it is connected, and its users have logged in
	start = "start" // holds the time to start at
	ended = "ended" // holds the directory of its run
)

func mark(name, content string) error {
	return store.Write(name, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

// await returns the content of the first of the files to appear.
func await(ctx context.Context, names ...string) (string, error) {
	for {
		for _, name := range names {
			if content, err := os.ReadFile(name); err == nil {
				return string(content), nil
			}
		}
		if !clock.Sleep(ctx, 100*time.Millisecond) {
			return "", ctx.Err()
		}
	}
}

// Serve is a pod's main program. measure runs the shard, which asks once when to start, and returns its directory.
func Serve(ctx context.Context, measure func(ask func(context.Context) (time.Time, error)) (dir string, err error)) error {
	if _, err := await(ctx, given); err != nil {
		return err
	}
	dir, err := measure(func(ctx context.Context) (time.Time, error) {
		if err := mark(ready, ""); err != nil {
			return time.Time{}, err
		}
		at, err := await(ctx, start)
		if err != nil {
			return time.Time{}, err
		}
		return time.Parse(time.RFC3339Nano, at)
	})
	if err := cmp.Or(err, ctx.Err(), mark(ended, dir)); err != nil {
		return err
	}
	<-ctx.Done() // its files would go with it
	return nil
}

// Take unpacks a pod's files, waits until it is ready, and prints its time. It prints nothing if the shard ended instead.
func Take(ctx context.Context, in io.Reader, out io.Writer) error {
	if err := unzip(in, filesDir); err != nil {
		return err
	}
	if err := mark(given, ""); err != nil {
		return err
	}
	dir, err := await(ctx, ready, ended)
	if dir == "" && err == nil {
		_, err = fmt.Fprint(out, time.Now().Format(time.RFC3339Nano))
	}
	return err
}

// Start tells a pod when to start.
func Start(at string) error { return mark(start, at) }

// Give waits for a pod's run to end, and writes it.
func Give(ctx context.Context, out io.Writer) error {
	dir, err := await(ctx, ended)
	if err != nil {
		return err
	}
	return zipped(out, func(w io.Writer) error {
		archive := tar.NewWriter(w)
		return cmp.Or(addTree(archive, filepath.Clean(dir), ".", ""), archive.Close())
	})
}

func unzip(in io.Reader, dir string) error {
	unzipped, err := gzip.NewReader(in)
	if err == nil {
		err = unpack(unzipped, dir)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, unzipped) // its checksum shows that all came
	}
	return err
}

func zipped(out io.Writer, fill func(io.Writer) error) error {
	w, _ := gzip.NewWriterLevel(out, gzip.BestSpeed)
	return cmp.Or(fill(w), w.Close())
}
