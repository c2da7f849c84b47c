package bundle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"sluice.local/terraform-provider-sluice/internal/poll"
)

const (
	maxFileSize  = 256 << 20
	fileInterval = 250 * time.Millisecond
	lockInterval = 5 * time.Millisecond
)

// FileStore keeps a bundle as one sorted JSON file.
type FileStore struct {
	path string

	mu       sync.Mutex
	last     *Bundle
	lastFile fs.FileInfo
}

// NewFileStore returns the store at path.
func NewFileStore(path string) *FileStore { return &FileStore{path: path} }

func (s *FileStore) String() string { return "the file " + s.path }

// Close does nothing: the store holds nothing open.
func (s *FileStore) Close() {}

// Read implements Store.
func (s *FileStore) Read(ctx context.Context, wait time.Duration) (*Bundle, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for deadline := time.Now().Add(wait); ; {
		file, err := os.Stat(s.path)
		if err != nil || s.last == nil || !unchanged(file, s.lastFile) {
			s.last, err = s.load()
			if s.lastFile = file; err == nil && file != nil {
				s.last.Revision = file.ModTime().UnixMilli()
			}
			return s.last, err
		}
		if !time.Now().Before(deadline) {
			return s.last, nil
		}
		if err := poll.Sleep(ctx, fileInterval); err != nil {
			return nil, err
		}
	}
}

func unchanged(now, before fs.FileInfo) bool {
	return before != nil && os.SameFile(now, before) && now.ModTime().Equal(before.ModTime()) && now.Size() == before.Size()
}

func (s *FileStore) load() (*Bundle, error) {
	if file, err := os.Stat(s.path); err == nil && file.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is larger than a bundle's limit of %d MiB", s.path, maxFileSize>>20)
	}
	content, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: there is no file %s", ErrMissing, s.path)
	}
	if err != nil {
		return nil, err
	}
	b, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", s.path, err)
	}
	return b, nil
}

// Commit implements Store. The system drops the lock of a writer that is killed.
func (s *FileStore) Commit(ctx context.Context, create bool, edit func(*Bundle)) (*Bundle, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()

	current, err := s.load()
	draft, err := draftOf(current, err, create)
	if err != nil {
		return nil, err
	}
	if edit(draft); len(changedKeys(current, draft)) == 0 {
		return draft, nil
	}
	content, err := draft.Render()
	if err != nil {
		return nil, err
	}
	return draft, maybe.WriteFile(s.path, content, 0o640)
}

type document struct {
	Header
	Entries []jsontext.Value `json:"entries"`
}

// Render returns the bundle as a file.
func (b *Bundle) Render() ([]byte, error) {
	doc := document{Header: b.Header}
	for _, entry := range b.Entries() {
		doc.Entries = append(doc.Entries, entry.stored)
	}
	content, err := json.Marshal(doc, jsontext.WithIndent("  "))
	return append(content, '\n'), err
}

// Parse reads what Render wrote.
func Parse(content []byte) (*Bundle, error) {
	var doc document
	if err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &doc); err != nil {
		return nil, fmt.Errorf("a bundle is JSON in UTF-8: %w", err)
	}
	if err := doc.check(); err != nil {
		return nil, err
	}
	if doc.Entries == nil {
		return nil, errors.New("the bundle has no list of entries; it is damaged")
	}
	b := &Bundle{Header: doc.Header, entries: make(map[Key]*Entry, len(doc.Entries))}
	for i, raw := range doc.Entries {
		var key Key
		if err := errors.Join(raw.Compact(), json.Unmarshal(raw, &key)); err != nil || key.Kind == "" {
			return nil, fmt.Errorf("entry %d of the bundle has no kind and name", i)
		}
		if b.entries[key] != nil {
			return nil, fmt.Errorf("the bundle has %s twice; remove one", key)
		}
		b.entries[key] = readEntry(key, raw)
	}
	return b, nil
}
