package access

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sluice.local/terraform-provider-sluice/internal/kafka"
)

// describeACLs returns the ACLs of one principal or of all, by user name.
func describeACLs(ctx context.Context, from kmsg.Requestor, principal *string) (map[string]aclSet, error) {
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
	users := map[string]aclSet{}
	for _, resource := range response.Resources {
		for _, a := range resource.ACLs {
			if name, isUser := strings.CutPrefix(a.Principal, userPrincipal); isUser {
				if users[name] == nil {
					users[name] = aclSet{}
				}
				users[name][acl{a.PermissionType, a.Operation, resource.ResourceType, resource.ResourcePatternType, resource.ResourceName, a.Host}] = true
			}
		}
	}
	return users, nil
}

func aclsOf(ctx context.Context, from kmsg.Requestor, name string) (aclSet, error) {
	users, err := describeACLs(ctx, from, new(userPrincipal+name))
	return users[name], err
}

func (k *Kafka) checkNoACLs(ctx context.Context, name string) error {
	acls, err := aclsOf(ctx, k.client, name)
	if len(acls) > 0 {
		return ErrExists
	}
	return err
}

// CreatePolicy implements BackEnd.
func (k *Kafka) CreatePolicy(ctx context.Context, id Identity, grants []Grant, saved func(Identity)) error {
	name := id.Name
	wanted, err := aclsFor(grants)
	if err := cmp.Or(err, k.CheckGrantee(ctx, id)); err != nil {
		return err
	}
	release, err := k.newPolicies.take(name)
	if err != nil {
		return err
	}
	defer release()
	if _, bare := k.bare.LoadAndDelete(name); !bare {
		if err := k.checkNoACLs(ctx, name); err != nil {
			return err
		}
		if keys, err := scramKeysOf(ctx, k.client, name); err != nil || len(keys) == 0 {
			return cmp.Or(err, noCredentialError(name))
		}
	}
	saved(userIdentity(name))
	return k.change(ctx, name, nil, wanted)
}

// SetPolicy implements BackEnd.
func (k *Kafka) SetPolicy(ctx context.Context, id Identity, grants []Grant) error {
	if id != userIdentity(id.Name) {
		return otherBackEndError(id)
	}
	wanted, err := aclsFor(grants)
	if err != nil {
		return err
	}
	current, err := aclsOf(ctx, k.client, id.Name)
	if err != nil {
		return err
	}
	return k.change(ctx, id.Name, current, wanted)
}

func (k *Kafka) change(ctx context.Context, name string, current, wanted aclSet) error {
	missing, surplus := wanted.without(current), current.without(wanted)
	if len(missing)+len(surplus) == 0 {
		return nil
	}
	err := k.add(ctx, userPrincipal+name, missing)
	// A denial goes last, so that it never uncovers an allowance that is about to go.
	for _, permission := range []kmsg.ACLPermissionType{kmsg.ACLPermissionTypeAllow, kmsg.ACLPermissionTypeDeny} {
		filters := deleteFilters(userPrincipal+name, permission, surplus, len(wanted) == 0)
		if err == nil && len(filters) > 0 {
			err = write(ctx, k.deletions, filters)
		}
	}
	if err != nil {
		return needs("Alter", "changing the ACLs of "+name, err)
	}
	if len(surplus) == 0 {
		return nil // createACLs has waited
	}
	return k.await(ctx, name, func(seen aclSet) bool { return !slices.ContainsFunc(surplus, func(a acl) bool { return seen[a] }) })
}

// await waits until every broker has what is wanted of a user's ACLs.
func (k *Kafka) await(ctx context.Context, name string, wanted func(aclSet) bool) error {
	err := kafka.AwaitBrokers(ctx, k.client, func(broker *kgo.Broker) (bool, error) {
		seen, err := aclsOf(ctx, broker, name)
		return wanted(seen), err
	})
	return needs("Describe", "waiting for the brokers to show the ACLs of "+name, err)
}

func (k *Kafka) add(ctx context.Context, principal string, acls []acl) error {
	if len(acls) == 0 {
		return nil
	}
	var creations []kmsg.CreateACLsRequestCreation
	for _, a := range acls {
		creations = append(creations, kmsg.CreateACLsRequestCreation{
			Principal: principal, Host: a.host, PermissionType: a.permission, Operation: a.operation,
			ResourceType: a.resource, ResourcePatternType: a.pattern, ResourceName: a.name,
		})
	}
	return write(ctx, k.creations, creations)
}

// deleteFilters selects those of the ACLs that have the permission. If all of
// the principal's go, one filter does: the controller walks every ACL for each.
func deleteFilters(principal string, permission kmsg.ACLPermissionType, acls []acl, all bool) (filters []kmsg.DeleteACLsRequestFilter) {
	for _, a := range acls {
		filter := kmsg.DeleteACLsRequestFilter{Principal: &principal, PermissionType: permission}
		switch {
		case a.permission != permission:
		case all:
			filter.Operation, filter.ResourceType, filter.ResourcePatternType = kmsg.ACLOperationAny, kmsg.ACLResourceTypeAny, kmsg.ACLResourcePatternTypeAny
			return append(filters, filter)
		default:
			filter.Operation, filter.ResourceType, filter.ResourcePatternType = a.operation, a.resource, a.pattern
			filter.Host, filter.ResourceName = &a.host, &a.name
			filters = append(filters, filter)
		}
	}
	return filters
}

func (k *Kafka) createACLs(ctx context.Context, parts [][]kmsg.CreateACLsRequestCreation) ([]error, error) {
	response, err := (&kmsg.CreateACLsRequest{Creations: slices.Concat(parts...)}).RequestWith(ctx, k.writer)
	if err != nil {
		return nil, err
	}
	refusals, err := refusalsOf(parts, response.Results, func(result kmsg.CreateACLsResponseResult) error {
		return kafka.Error(result.ErrorCode, result.ErrorMessage)
	})
	// Each look makes a broker walk all of its ACLs. It applies them in the order
	// of the request, so one look at the last that was accepted serves the whole round.
	for i, refusal := range slices.Backward(refusals) {
		if refusal == nil {
			last := parts[i][len(parts[i])-1]
			created := acl{last.PermissionType, last.Operation, last.ResourceType, last.ResourcePatternType, last.ResourceName, last.Host}
			return refusals, k.await(ctx, strings.TrimPrefix(last.Principal, userPrincipal), func(seen aclSet) bool { return seen[created] })
		}
	}
	return refusals, err
}

func (k *Kafka) deleteACLs(ctx context.Context, parts [][]kmsg.DeleteACLsRequestFilter) ([]error, error) {
	response, err := (&kmsg.DeleteACLsRequest{Filters: slices.Concat(parts...)}).RequestWith(ctx, k.writer)
	if err != nil {
		return nil, err
	}
	return refusalsOf(parts, response.Results, func(result kmsg.DeleteACLsResponseResult) error {
		err := kafka.Error(result.ErrorCode, result.ErrorMessage)
		for _, match := range result.MatchingACLs {
			err = cmp.Or(err, kafka.Error(match.ErrorCode, match.ErrorMessage))
		}
		return err
	})
}

// refusalsOf gives each part of a request the first error among its own results.
func refusalsOf[Item, Result any](parts [][]Item, results []Result, errorOf func(Result) error) ([]error, error) {
	refusals := make([]error, len(parts))
	for i, part := range parts {
		if len(results) < len(part) {
			return nil, errors.New("the broker left some ACLs out of its answer")
		}
		for _, result := range results[:len(part)] {
			refusals[i] = cmp.Or(refusals[i], errorOf(result))
		}
		results = results[len(part):]
	}
	return refusals, nil
}
