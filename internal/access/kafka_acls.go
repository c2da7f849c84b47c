package access

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

const (
	userPrincipal = "User:"
	anyHost       = "*"
)

// binding is one ACL, less its principal.
type binding struct {
	permission kmsg.ACLPermissionType
	operation  kmsg.ACLOperation
	resource   kmsg.ACLResourceType
	pattern    kmsg.ACLResourcePatternType
	name, host string
}

// Permissions is a credential's ACLs.
type Permissions map[binding]bool

var (
	aclResources  = map[Resource]kmsg.ACLResourceType{Topic: kmsg.ACLResourceTypeTopic, Group: kmsg.ACLResourceTypeGroup, TransactionalID: kmsg.ACLResourceTypeTransactionalId}
	aclOperations = map[Role]kmsg.ACLOperation{Reader: kmsg.ACLOperationRead, Writer: kmsg.ACLOperationWrite}
	aclPatterns   = map[bool]kmsg.ACLResourcePatternType{false: kmsg.ACLResourcePatternTypeLiteral, true: kmsg.ACLResourcePatternTypePrefixed}
)

// ACLs returns the ACLs that the grants come to. Read and Write imply Describe.
func ACLs(grants []Grant) Permissions {
	permissions := Permissions{}
	for _, g := range grants {
		permissions[binding{kmsg.ACLPermissionTypeAllow, aclOperations[g.Role], aclResources[g.Resource], aclPatterns[g.Prefix], g.Name, anyHost}] = true
	}
	return permissions
}

// Lines words each permission for a reviewer, such as: allow read on topic "orders".
func (p Permissions) Lines() []string {
	lines := make([]string, 0, len(p))
	for b := range p {
		line := strings.ToLower(fmt.Sprintf("%s %s on %s ", b.permission, b.operation, b.resource))
		if b.pattern != kmsg.ACLResourcePatternTypeLiteral {
			line = strings.TrimSuffix(line, " ") + "s beginning "
		}
		line += strconv.Quote(b.name)
		if b.host != anyHost {
			line += " from " + strconv.Quote(b.host)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

// Include reports whether all of the grants are among the permissions.
func (p Permissions) Include(grants []Grant) bool { return len(ACLs(grants).without(p)) == 0 }

// Topics lists the topics that the permissions name exactly.
func (p Permissions) Topics() []string {
	var topics []string
	for b := range p {
		if b.resource == kmsg.ACLResourceTypeTopic && b.pattern == kmsg.ACLResourcePatternTypeLiteral {
			topics = append(topics, b.name)
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func (p Permissions) without(other Permissions) (rest []binding) {
	for b := range p {
		if !other[b] {
			rest = append(rest, b)
		}
	}
	return rest
}

// AllPermissions returns the ACLs of every user, by name.
func (k *Kafka) AllPermissions(ctx context.Context) (map[string]Permissions, error) {
	return describeACLs(ctx, k.client, nil)
}

func describeACLs(ctx context.Context, from kmsg.Requestor, principal *string) (map[string]Permissions, error) {
	request := kmsg.DescribeACLsRequest{
		Principal: principal, ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}
	response, err := request.RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := kafka.Error(response.ErrorCode, response.ErrorMessage); err != nil {
		return nil, needs("Describe", "reading ACLs", err)
	}
	users := map[string]Permissions{}
	for _, resource := range response.Resources {
		for _, acl := range resource.ACLs {
			if name, isUser := strings.CutPrefix(acl.Principal, userPrincipal); isUser {
				if users[name] == nil {
					users[name] = Permissions{}
				}
				users[name][binding{acl.PermissionType, acl.Operation, resource.ResourceType, resource.ResourcePatternType, resource.ResourceName, acl.Host}] = true
			}
		}
	}
	return users, nil
}

func permissionsOf(ctx context.Context, from kmsg.Requestor, credential string) (Permissions, error) {
	users, err := describeACLs(ctx, from, new(userPrincipal+credential))
	return users[credential], err
}

// CreatePermissions gives a credential its first ACLs. It calls created before the first is written.
func (k *Kafka) CreatePermissions(ctx context.Context, credential string, wanted Permissions, created func()) error {
	release, err := k.claim(claim{"permissions", credential})
	if err != nil {
		return err
	}
	defer release()
	if current, err := permissionsOf(ctx, k.client, credential); err != nil || len(current) > 0 {
		return cmp.Or(err, ErrExists)
	}
	if mechanisms, err := mechanismsOf(ctx, k.client, credential); err != nil || len(mechanisms) == 0 {
		return cmp.Or(err, fmt.Errorf("there is no credential %q; give the id of a sluice_service_credential", credential))
	}
	created()
	return k.change(ctx, credential, nil, wanted)
}

// SetPermissions makes wanted the only ACLs of a credential.
func (k *Kafka) SetPermissions(ctx context.Context, credential string, wanted Permissions) error {
	current, err := permissionsOf(ctx, k.client, credential)
	if err != nil {
		return err
	}
	return k.change(ctx, credential, current, wanted)
}

// change adds before it removes, so that a running client is not interrupted.
func (k *Kafka) change(ctx context.Context, credential string, current, wanted Permissions) error {
	principal := userPrincipal + credential
	err := k.add(ctx, principal, wanted.without(current))
	if err == nil {
		err = k.remove(ctx, principal, current.without(wanted))
	}
	if err != nil {
		return needs("Alter", "changing the ACLs of "+credential, err)
	}
	return kafka.AwaitBrokers(ctx, k.client, func(broker *kgo.Broker) (bool, error) {
		seen, err := permissionsOf(ctx, broker, credential)
		return maps.Equal(seen, wanted), err
	})
}

func (k *Kafka) add(ctx context.Context, principal string, bindings []binding) error {
	if len(bindings) == 0 {
		return nil
	}
	var request kmsg.CreateACLsRequest
	for _, b := range bindings {
		request.Creations = append(request.Creations, kmsg.CreateACLsRequestCreation{
			Principal: principal, Host: b.host, PermissionType: b.permission, Operation: b.operation,
			ResourceType: b.resource, ResourcePatternType: b.pattern, ResourceName: b.name,
		})
	}
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return err
	}
	for _, result := range response.Results {
		err = cmp.Or(err, kafka.Error(result.ErrorCode, result.ErrorMessage))
	}
	return err
}

func (k *Kafka) remove(ctx context.Context, principal string, bindings []binding) error {
	if len(bindings) == 0 {
		return nil
	}
	var request kmsg.DeleteACLsRequest
	for _, b := range bindings {
		request.Filters = append(request.Filters, kmsg.DeleteACLsRequestFilter{
			Principal: &principal, Host: &b.host, PermissionType: b.permission, Operation: b.operation,
			ResourceType: b.resource, ResourcePatternType: b.pattern, ResourceName: &b.name,
		})
	}
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return err
	}
	for _, result := range response.Results {
		err = cmp.Or(err, kafka.Error(result.ErrorCode, result.ErrorMessage))
		for _, match := range result.MatchingACLs {
			err = cmp.Or(err, kafka.Error(match.ErrorCode, match.ErrorMessage))
		}
	}
	return err
}
