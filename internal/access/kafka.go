package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/coalesce"
	"sluice.local/terraform-provider-sluice/internal/jwt"
	"sluice.local/terraform-provider-sluice/internal/kafka"
	"sluice.local/terraform-provider-sluice/internal/password"
)

const (
	userPrincipal        = "User:"
	kafkaRequestsTimeout = time.Minute
)

// Kafka keeps credentials as SCRAM users, and their grants as ACLs.
type Kafka struct {
	// A connection serves one request at a time, so reads on the writer's would wait out each commit.
	client, writer *kgo.Client
	own            []string
	// embedded is true for kfake, which the demo runs on.
	embedded bool

	newUsers, newPolicies claims
	// A broker walks all of its ACLs to describe one user's, so creations share
	// what they can: one listing, and the users that were made without ACLs.
	firstListing func() (map[string]aclSet, error)
	bare         sync.Map
	// Concurrent writes share a request, and so a commit of the controller's.
	upserts       *coalesce.Queue[kadm.UpsertSCRAM, error]
	userDeletions *coalesce.Queue[kadm.DeleteSCRAM, error]
	creations     *coalesce.Queue[[]kmsg.CreateACLsRequestCreation, error]
	deletions     *coalesce.Queue[[]kmsg.DeleteACLsRequestFilter, error]
}

// NewKafka returns the back end for a client that was made from config.
func NewKafka(ctx context.Context, client *kgo.Client, config kafka.Config) (*Kafka, error) {
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	own, err := ownNames(ctx, config)
	if err != nil {
		return nil, err
	}
	writer, err := kgo.NewClient(client.Opts()...)
	k := &Kafka{client: client, writer: writer, own: own, embedded: textOf(metadata.ClusterID) == "kfake"}
	k.firstListing = sync.OnceValues(func() (map[string]aclSet, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), kafkaRequestsTimeout)
		defer cancel()
		return describeACLs(ctx, client, nil)
	})
	k.upserts = coalesce.New(kafkaRequestsTimeout, k.upsertUsers)
	k.userDeletions = coalesce.New(kafkaRequestsTimeout, k.deleteUsers)
	k.deletions = coalesce.New(kafkaRequestsTimeout, k.deleteACLs)
	k.creations = coalesce.New(kafkaRequestsTimeout, k.createACLs)
	return k, err
}

var bearerToken = regexp.MustCompile("\x01auth=Bearer ([^\x01]+)")

// ownNames lists the user names that the broker may know the provider by. Kafka
// has no request that tells, so these are what its usual mappings would give.
func ownNames(ctx context.Context, config kafka.Config) ([]string, error) {
	names := []string{config.Username}
	if config.TLS != nil && len(config.TLS.Certificates) > 0 && config.TLS.Certificates[0].Leaf != nil {
		names = append(names, config.TLS.Certificates[0].Leaf.Subject.CommonName)
	}
	if config.SASL == nil || config.SASL.Name() != kafka.OAuthBearer {
		return names, nil
	}
	_, greeting, err := config.SASL.Authenticate(ctx, "")
	if match := bearerToken.FindSubmatch(greeting); match != nil {
		// An opaque token names nobody.
		claims, _ := jwt.Claims[struct{ Sub string }](string(match[1]))
		names = append(names, claims.Sub)
	}
	return names, err
}

// SignIn implements BackEnd.
func (*Kafka) SignIn(name string) (mechanism, username string) { return kafka.ScramSHA512, name }

// CheckName implements BackEnd.
func (k *Kafka) CheckName(name string) error { return checkName(name, k.own) }

// CheckPassword implements BackEnd.
func (*Kafka) CheckPassword(secret string) error {
	return password.CheckGiven(secret, password.Shortest)
}

// CheckImport implements BackEnd.
func (*Kafka) CheckImport(found Credential) error {
	if len(found.Keys) == 1 && !strings.HasPrefix(found.Keys[0], kafka.ScramSHA512) {
		return fmt.Errorf("%q has only a SCRAM-SHA-256 password, and a credential signs in with SCRAM-SHA-512. Give it one for SCRAM-SHA-512 with kafka-configs, then import it", found.Name)
	}
	return nil
}

// CheckGrantee implements BackEnd. A user's name is its principal, so it can stand for no other.
func (*Kafka) CheckGrantee(_ context.Context, id Identity) error {
	return id.checkIs(userIdentity(id.Name))
}

func userIdentity(name string) Identity { return Identity{Name: name, Principal: userPrincipal + name} }

type kafkaSurvey struct {
	users map[string]scramKeys
	acls  map[string]aclSet
}

// Survey implements BackEnd, in two requests.
func (k *Kafka) Survey(ctx context.Context) (Survey, error) {
	users, err := describeUsers(ctx, k.client, nil)
	if err != nil {
		return nil, err
	}
	acls, err := describeACLs(ctx, k.client, nil)
	return kafkaSurvey{users, acls}, err
}

// find counts a user whose ACLs have outlived its password as existing, since
// a new password would bring them back to life.
func (s kafkaSurvey) find(id Identity) (Identity, error) {
	found := userIdentity(id.Name)
	switch {
	case id.Principal != "" && id != found:
		return id, otherBackEndError(id)
	case len(s.users[id.Name])+len(s.acls[id.Name]) == 0:
		return id, ErrNotFound
	}
	return found, nil
}

func (s kafkaSurvey) Credential(_ context.Context, known Credential) (Credential, error) {
	id, err := s.find(known.Identity)
	return Credential{Identity: id, Keys: s.users[id.Name].ids()}, err
}

func (s kafkaSurvey) Permissions(_ context.Context, id Identity) (Permissions, error) {
	id, err := s.find(id)
	return Permissions{Identity: id, Lines: s.acls[id.Name].lines(), Grants: s.acls[id.Name].grants()}, err
}

// write joins a queue's next request, and returns the broker's answer to its own part.
func write[In any](ctx context.Context, queue *coalesce.Queue[In, error], part In) error {
	refusal, err := queue.Do(ctx, part)
	return cmp.Or(err, refusal)
}

// needs says what failed, and names the permission if that was the cause.
func needs(permission, action string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		return fmt.Errorf("%s needs %s on the cluster: %w", action, permission, err)
	case errors.Is(err, kerr.SecurityDisabled):
		return fmt.Errorf("%s needs a cluster with an authorizer; without one, every user may do everything: %w", action, err)
	}
	return fmt.Errorf("%s: %w", action, err)
}
