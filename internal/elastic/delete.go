package elastic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
)

const unblockTimeout = 30 * time.Second

// InUseError refuses to delete an index that holds documents, or might.
type InUseError struct {
	Name      Name
	Documents int64
	Bytes     int64
	// Unknown, if set, is why the documents could not be counted.
	Unknown error
}

func (e *InUseError) Error() string {
	if e.Unknown != nil {
		return fmt.Sprintf("cannot tell whether the index %s holds documents: %v", e.Name.Index(), e.Unknown)
	}
	noun := "documents"
	if e.Documents == 1 {
		noun = "document"
	}
	return fmt.Sprintf("the index %s holds %d %s (%d bytes)", e.Name.Index(), e.Documents, noun, e.Bytes)
}

// Deletion names the index to delete.
type Deletion struct {
	Name Name
	UUID string
	// Force lets documents go with it.
	Force bool
}

// CheckDelete says whether Delete would refuse, and changes nothing.
func (c *Client) CheckDelete(ctx context.Context, d Deletion) error {
	index, err := c.GetOwn(ctx, d.Name, d.UUID)
	if err == nil && !d.Force {
		err = c.checkEmpty(ctx, d.Name, index)
	}
	return unlessGone(err)
}

// Delete removes an index, if it is there. It refuses with a ReplacedError or an InUseError.
func (c *Client) Delete(ctx context.Context, d Deletion) error {
	index, err := c.GetOwn(ctx, d.Name, d.UUID)
	switch {
	case err != nil:
	case d.Force:
		err = c.remove(ctx, d.Name)
	default:
		err = c.removeIfEmpty(ctx, d.Name, index)
	}
	return unlessGone(err)
}

// removeIfEmpty blocks writes before it counts, so that no document can be
// acknowledged between the count and the deletion.
func (c *Client) removeIfEmpty(ctx context.Context, name Name, index Index) error {
	err := name.failed("blocking writes to", c.change(ctx, esapi.IndicesAddBlockRequest{Index: name.target(), Block: "write"}, "manage"))
	if errors.Is(err, errDenied) {
		return err
	}
	if err == nil {
		err = c.checkEmpty(ctx, name, index)
	}
	if err == nil {
		err = c.remove(ctx, name)
	}
	if unlessGone(err) == nil || index.WriteBlock == "true" {
		return err
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unblockTimeout)
	defer cancel()
	if stuck := unlessGone(c.putSettings(ctx, name, `{"index.blocks.write":null}`)); stuck != nil {
		return errors.Join(err, fmt.Errorf("the index %s may still refuse writes; set its index.blocks.write to null (%w)", name.Index(), stuck))
	}
	return err
}

func (c *Client) remove(ctx context.Context, name Name) error {
	return name.failed("deleting", c.change(ctx, esapi.IndicesDeleteRequest{Index: name.target()}, "delete_index"))
}

func (c *Client) checkEmpty(ctx context.Context, name Name, index Index) error {
	held, err := c.contents(ctx, name, index)
	// A document counts only after a refresh. An index never written to needs
	// none, so a read-only account can plan to destroy it.
	if err == nil && held.everWritten {
		if err = c.refresh(ctx, name); err == nil {
			held, err = c.contents(ctx, name, index)
		}
	}
	if err != nil || held.documents > 0 {
		return &InUseError{Name: name, Documents: held.documents, Bytes: held.bytes, Unknown: err}
	}
	return nil
}

func unlessGone(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
