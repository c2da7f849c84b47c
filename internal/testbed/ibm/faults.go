package ibm

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// The routes that tests inject faults into or look for.
const (
	IssueToken      = "POST /identity/token"
	CreateServiceID = "POST /v1/serviceids/{$}"
	GetServiceID    = "GET /v1/serviceids/{id}"
	ListServiceIDs  = "GET /v1/serviceids/{$}"
	CreateKey       = "POST /v1/apikeys"
	GetKey          = "GET /v1/apikeys/{id}"
	ListKeys        = "GET /v1/apikeys"
	DeleteKey       = "DELETE /v1/apikeys/{id}"
	CreatePolicy    = "POST /v2/policies"
	ListPolicies    = "GET /v2/policies"
	ReplacePolicy   = "PUT /v2/policies/{id}"
	DeletePolicy    = "DELETE /v2/policies/{id}"
	RegisterClient  = "POST " + appIDBase + "/applications"
	GetClient       = "GET " + appIDBase + "/applications/{id}"
	PutScopes       = "PUT " + appIDBase + "/applications/{id}/scopes"
	CreateRole      = "POST " + appIDBase + "/roles"
)

// Fault spoils the next request to a route. With a Status, the request is refused,
// and echoed in the error. Without, it takes effect and the connection is dropped.
type Fault struct {
	Route  string
	Status int
}

// Inject queues faults.
func (c *Cloud) Inject(faults ...Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, fault := range faults {
		c.faults = append(c.faults, &fault)
	}
}

// PendingFaults counts the faults that no request has met.
func (c *Cloud) PendingFaults() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.faults)
}

func (c *Cloud) takeFault(route string) *Fault {
	fault := find(c.faults, func(f *Fault) bool { return f.Route == route })
	c.faults = slices.DeleteFunc(c.faults, func(f *Fault) bool { return f == fault })
	return fault
}

// lag counts the reads that will still miss an object.
type lag int

func (l *lag) shows() bool {
	if *l > 0 {
		*l--
		return false
	}
	return true
}

// page cuts a page out of items. next is empty on the last.
func page[T any](c *Cloud, items []T, start, size string, defaultSize int) (part []T, next string, ok bool) {
	from, _ := strconv.Atoi(start)
	if size != "" {
		defaultSize, _ = strconv.Atoi(size)
	}
	if defaultSize < 1 || defaultSize > 100 {
		return nil, "", false
	}
	to := from + min(defaultSize, c.quirks.PageSize)
	if to < len(items) {
		next = strconv.Itoa(to)
	}
	return append([]T{}, items[min(from, len(items)):min(to, len(items))]...), next, true
}

func shuffled[T any](items []T) []T {
	items = slices.Clone(items)
	rand.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}
