package harness

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// The harness, Traefik and the controller manager all act as the admin, and stay out of the log.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted]
rules:
  - {level: None, users: [` + adminName + `, "system:apiserver", "system:anonymous"]}
  - {level: Metadata}
`

// Request is one call to the API server.
type Request struct {
	// Verb is the verb of RBAC: get, list, watch, create, update, patch, delete or deletecollection.
	Verb string
	// Resource is as in RBAC, such as "services" or "routes/status". It is empty for discovery.
	Resource               string
	Group, Namespace, Name string
	Path                   string
	// Code is the status of the reply, or 0 while there is none.
	Code int
}

// IsWrite tells whether the request asks for a change, whatever came of it. An access review is a question.
func (r Request) IsWrite() bool {
	return r.Resource != "" && !slices.Contains([]string{"get", "list", "watch"}, r.Verb) &&
		r.Group != "authorization.k8s.io" && r.Group != "authentication.k8s.io"
}

func (r Request) String() string { return fmt.Sprintf("%s %s (%d)", r.Verb, r.Path, r.Code) }

// Requests are in the order of their arrival, so after[len(before):] is what came between two readings.
type Requests []Request

// Where returns the requests that match.
func (rs Requests) Where(match func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !match(r) })
}

// Writes returns the writes, Events included, but not the renewals of a leader's Lease.
func (rs Requests) Writes() Requests {
	return rs.Where(func(r Request) bool { return r.IsWrite() && r.Resource != "leases" })
}

// Forbidden returns the requests that were answered with 403.
func (rs Requests) Forbidden() Requests {
	return rs.Where(func(r Request) bool { return r.Code == http.StatusForbidden })
}

// Count returns how many requests have a verb and a resource.
func (rs Requests) Count(verb, resource string) int {
	return len(rs.Where(func(r Request) bool { return r.Verb == verb && r.Resource == resource }))
}

// Requests returns all that an identity has asked so far, from the API server's audit log.
// A request is in it before it takes effect.
func (c *Cluster) Requests(of Identity) (Requests, error) {
	if of.Name == "" || of.Name == adminName {
		return nil, errors.New("requests are recorded only for identities from User and ServiceAccount")
	}
	return c.audit.requests(of.Name)
}

// auditLog reads each line of the file once.
type auditLog struct {
	file string

	mu     sync.Mutex
	offset int64
	byUser map[string]Requests
	// open maps the audit ID of an unanswered request to its index.
	open map[string]int
}

type auditEvent struct {
	AuditID, Stage, Verb, RequestURI string

	User           struct{ Username string }
	ObjectRef      struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
}

func (l *auditLog) requests(user string) (Requests, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byUser == nil {
		l.byUser, l.open = map[string]Requests{}, map[string]int{}
	}
	file, err := os.Open(l.file)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, err
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return slices.Clone(l.byUser[user]), nil
		}
		if err != nil {
			return nil, err
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		l.record(event)
		l.offset += int64(len(line))
	}
}

func (l *auditLog) record(event auditEvent) {
	user, ref := event.User.Username, event.ObjectRef
	requestPath, _, _ := strings.Cut(event.RequestURI, "?")
	request := Request{
		Verb:      event.Verb,
		Resource:  path.Join(ref.Resource, ref.Subresource),
		Group:     ref.APIGroup,
		Namespace: ref.Namespace,
		Name:      ref.Name,
		Path:      requestPath,
		Code:      event.ResponseStatus.Code,
	}
	if event.Stage == "RequestReceived" {
		l.open[event.AuditID] = len(l.byUser[user])
		l.byUser[user] = append(l.byUser[user], request)
	} else if index, found := l.open[event.AuditID]; found {
		l.byUser[user][index] = request
		delete(l.open, event.AuditID)
	}
}
