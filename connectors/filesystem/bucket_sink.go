package filesystem

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"sort"

	"golang.org/x/sync/errgroup"

	"streamsql/connectors"
	"streamsql/internal/s3"
)

// parallelRequests is how many objects are uploaded, or committed, at once.
const parallelRequests = 8

// bucketSink uploads files under their pending names before the checkpoint, and moves them after it.
// Unlike a multipart upload that is held open, a pending object does not expire during an outage.
type bucketSink struct {
	*sink
	// life ends with the job's run or with Close, and with it any upload.
	life context.Context
	end  context.CancelFunc
}

func newBucketSink(ctx context.Context, s *sink) (connectors.Sink, error) {
	if isGlob(s.key) {
		return nil, s.notAFolder()
	}
	if most := int64(s3.MaxObjectBytes - 1<<30); fileSize.Get(s.Options) > most {
		return nil, fileSize.Invalid("it can be at most %d GB in S3", most>>30)
	}
	s.root = s.key
	b := &bucketSink{sink: s}
	b.life, b.end = context.WithCancel(ctx)
	return b, nil
}

func (b *bucketSink) Writer(int, uint64) (connectors.Writer, error) {
	return b.newWriter(&spool{bucketSink: b}), nil
}

func (b *bucketSink) Commit(ctx context.Context, receipts [][]byte) error {
	all, err := decodeReceipts(receipts)
	if err != nil {
		return err
	}
	return moveObjects(ctx, b.bucket, b.root, all.Finished)
}

// moveObjects makes objects visible, in order within each folder. One that is not pending was moved before.
func moveObjects(ctx context.Context, bucket *s3.Bucket, root string, finished []part) error {
	folders := map[string][]part{}
	for _, p := range finished {
		folders[path.Dir(p.Name)] = append(folders[path.Dir(p.Name)], p)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, parts := range folders {
		group.Go(func() error {
			for _, p := range parts {
				if err := bucket.Move(ctx, pendingPath(root, p.Name), path.Join(root, p.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *bucketSink) Recover(ctx context.Context, receipts [][]byte) error {
	if err := b.complete(ctx, receipts); err != nil {
		return err
	}
	objects, err := b.bucket.List(ctx, within(b.root))
	for i := 0; i < len(objects) && err == nil; i++ {
		if b.survey(path.Base(objects[i].Key)) {
			err = b.bucket.Remove(ctx, objects[i].Key)
		}
	}
	return err
}

func (b *bucketSink) Close() error {
	b.end()
	return nil
}

// spool stages all of a writer's files, from one checkpoint to the next, in one temporary file. That has
// no name, so a crash leaves nothing behind.
type spool struct {
	*bucketSink
	file  *os.File
	size  int64
	parts map[string]*spooled
}

// spooled is one file within a spool.
type spooled struct {
	file    *os.File
	extents []extent
}

// extent is the bytes from start up to end of a file, which the spool has at an offset.
type extent struct{ start, end, offset int64 }

func (s *spool) append(p part, data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "streamsql-upload-"); err == nil {
			s.size, s.parts, err = 0, map[string]*spooled{}, os.Remove(s.file.Name())
		}
	}
	if err == nil {
		_, err = s.file.WriteAt(data, s.size)
	}
	if err != nil {
		return fileError("write a temporary file in", os.TempDir(), err)
	}
	if p.Size == 0 {
		s.parts[p.Name] = &spooled{file: s.file}
	}
	f := s.parts[p.Name]
	f.extents, s.size = append(f.extents, extent{p.Size, p.Size + int64(len(data)), s.size}), s.size+int64(len(data))
	return nil
}

func (f *spooled) ReadAt(data []byte, at int64) (total int, _ error) {
	for _, e := range f.extents[sort.Search(len(f.extents), func(i int) bool { return f.extents[i].end > at }):] {
		n, err := f.file.ReadAt(data[total:][:min(int64(len(data)-total), e.end-at)], e.offset+at-e.start)
		if total, at = total+n, at+int64(n); err != nil || total == len(data) {
			return total, err
		}
	}
	return total, io.EOF
}

func (s *spool) seal() func() error {
	file, parts := s.file, s.parts
	s.file, s.parts = nil, nil
	// The upload is never run if its checkpoint is given up.
	stop := context.AfterFunc(s.life, func() { file.Close() })
	return func() error {
		defer file.Close()
		defer stop()
		group, ctx := errgroup.WithContext(s.life)
		group.SetLimit(parallelRequests)
		for name, f := range parts {
			group.Go(func() error {
				return s.bucket.Put(ctx, pendingPath(s.root, name), io.NewSectionReader(f, 0, f.extents[len(f.extents)-1].end))
			})
		}
		return group.Wait()
	}
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
