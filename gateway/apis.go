package gateway

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// api is one row of the table: the versions that were reviewed, and a handler
// for each kind of caller that may send it.
type api struct {
	min, max int16
	// anyone serves the request before sign-in too, and takes the place of the other two.
	anyone     handler
	relayed    handler
	subscriber handler // nil if subscribers may not
}

// handler consumes one request, and sees to its response.
type handler func(*session, *frame) error

// apis is all that the gateway serves. A client asks for versions before it
// says who it is, so one range holds for everyone. Produce, Fetch and the offset
// APIs stop before the versions that name topics by id, which would bypass the
// aliases; that also keeps broker addresses out of Fetch, so it can be streamed.
//
// Left out on purpose: share groups (a second path for records), streams groups
// (they create topics unseen), DescribeTopicPartitions (its cursor names real
// topics, and clients fall back to Metadata), delegation tokens, client
// telemetry, and what brokers and controllers say to each other.
var apis map[kmsg.Key]api

// The table is filled in here because the ApiVersions handler reads it.
func init() {
	apis = map[kmsg.Key]api{
		kmsg.ApiVersions:      {min: 0, max: 4, anyone: decoded(apiVersions)},
		kmsg.SASLHandshake:    {min: 0, max: 1, anyone: decoded(saslHandshake)},
		kmsg.SASLAuthenticate: {min: 0, max: 2, anyone: decoded(saslAuthenticate)},

		kmsg.Produce:              {min: 3, max: 12, relayed: guardedProduce(relayedProduce), subscriber: guardedProduce(subscribed(subscriberProduce))},
		kmsg.Fetch:                {min: 4, max: 12, relayed: relayed, subscriber: subscribed(subscriberFetch)},
		kmsg.ListOffsets:          {min: 1, max: 11, relayed: relayed, subscriber: subscribed(subscriberListOffsets)},
		kmsg.Metadata:             {min: 0, max: 13, relayed: decoded(relayedMetadata), subscriber: subscribed(subscriberMetadata)},
		kmsg.OffsetForLeaderEpoch: {min: 2, max: 4, relayed: relayed, subscriber: subscribed(subscriberLeaderEpoch)},
		kmsg.DescribeCluster:      {min: 0, max: 2, relayed: decoded(describeCluster), subscriber: subscribed(subscriberDescribeCluster)},

		kmsg.OffsetCommit:           {min: 2, max: 9, relayed: relayed, subscriber: subscribed(subscriberOffsetCommit)},
		kmsg.OffsetFetch:            {min: 1, max: 9, relayed: relayed, subscriber: subscribed(subscriberOffsetFetch)},
		kmsg.FindCoordinator:        {min: 0, max: 6, relayed: decoded(findCoordinator), subscriber: subscribed(subscriberFindCoordinator)},
		kmsg.JoinGroup:              {min: 0, max: 9, relayed: relayed, subscriber: subscribed(subscriberJoinGroup)},
		kmsg.Heartbeat:              {min: 0, max: 4, relayed: relayed, subscriber: subscribed(subscriberHeartbeat)},
		kmsg.LeaveGroup:             {min: 0, max: 5, relayed: relayed, subscriber: subscribed(subscriberLeaveGroup)},
		kmsg.SyncGroup:              {min: 0, max: 5, relayed: relayed, subscriber: subscribed(subscriberSyncGroup)},
		kmsg.ConsumerGroupHeartbeat: {min: 0, max: 1, relayed: relayed, subscriber: subscribed(subscriberConsumerGroupHeartbeat)},
		kmsg.ConsumerGroupDescribe:  {min: 0, max: 1, relayed: relayed, subscriber: subscribed(subscriberConsumerGroupDescribe)},
		kmsg.DescribeGroups:         {min: 0, max: 6, relayed: relayed, subscriber: subscribed(subscriberDescribeGroups)},
		kmsg.ListGroups:             {min: 0, max: 5, relayed: relayed, subscriber: subscribed(subscriberListGroups)},
		kmsg.DeleteGroups:           {min: 0, max: 3, relayed: relayed, subscriber: subscribed(subscriberDeleteGroups)},
		kmsg.OffsetDelete:           {min: 0, max: 0, relayed: relayed, subscriber: subscribed(subscriberOffsetDelete)},

		kmsg.InitProducerID:       {min: 0, max: 5, relayed: relayed, subscriber: subscribed(subscriberInitProducerID)},
		kmsg.AddPartitionsToTxn:   {min: 0, max: 3, relayed: relayed, subscriber: subscribed(subscriberAddPartitionsToTxn)},
		kmsg.AddOffsetsToTxn:      {min: 0, max: 4, relayed: relayed, subscriber: subscribed(subscriberAddOffsetsToTxn)},
		kmsg.EndTxn:               {min: 0, max: 5, relayed: relayed, subscriber: subscribed(subscriberEndTxn)},
		kmsg.TxnOffsetCommit:      {min: 0, max: 5, relayed: relayed, subscriber: subscribed(subscriberTxnOffsetCommit)},
		kmsg.DescribeProducers:    {min: 0, max: 0, relayed: relayed},
		kmsg.DescribeTransactions: {min: 0, max: 0, relayed: relayed},
		kmsg.ListTransactions:     {min: 0, max: 2, relayed: relayed},

		kmsg.CreateTopics:               {min: 2, max: 7, relayed: decoded(guardedCreateTopics), subscriber: subscribed(subscriberCreateTopics)},
		kmsg.CreatePartitions:           {min: 0, max: 3, relayed: decoded(guardedCreatePartitions)},
		kmsg.AlterConfigs:               {min: 0, max: 2, relayed: decoded(guardedAlterConfigs)},
		kmsg.IncrementalAlterConfigs:    {min: 0, max: 1, relayed: decoded(guardedIncrementalAlterConfigs)},
		kmsg.DescribeConfigs:            {min: 1, max: 4, relayed: relayedDescribeConfigs, subscriber: subscribed(subscriberDescribeConfigs)},
		kmsg.ListConfigResources:        {min: 0, max: 1, relayed: relayed},
		kmsg.DeleteTopics:               {min: 0, max: 6, relayed: relayed},
		kmsg.DeleteRecords:              {min: 0, max: 2, relayed: relayed},
		kmsg.ElectLeaders:               {min: 0, max: 2, relayed: relayed},
		kmsg.AlterPartitionAssignments:  {min: 0, max: 1, relayed: relayed},
		kmsg.ListPartitionReassignments: {min: 0, max: 0, relayed: relayed},
		kmsg.DescribeLogDirs:            {min: 0, max: 5, relayed: relayed},

		kmsg.DescribeACLs:                 {min: 0, max: 3, relayed: relayed},
		kmsg.CreateACLs:                   {min: 0, max: 3, relayed: relayed},
		kmsg.DeleteACLs:                   {min: 0, max: 3, relayed: relayed},
		kmsg.DescribeClientQuotas:         {min: 0, max: 1, relayed: relayed},
		kmsg.AlterClientQuotas:            {min: 0, max: 1, relayed: relayed},
		kmsg.DescribeUserSCRAMCredentials: {min: 0, max: 0, relayed: relayed},
		kmsg.AlterUserSCRAMCredentials:    {min: 0, max: 0, relayed: relayed},
	}
}

// lastWords is a handler's error that lets its response out before the connection closes.
type lastWords struct{ error }

// decoded makes a handler of a function from a request to its response.
func decoded[Request kmsg.Request, Response kmsg.Response](handle func(*session, Request) (Response, error)) handler {
	return func(s *session, f *frame) error {
		if err := s.decode(f); err != nil {
			return err
		}
		request, matches := f.request.(Request)
		if !matches {
			return errors.New("the table has this handler under the wrong key")
		}
		if err := s.awaitRelay(); err != nil {
			return err
		}
		response, err := handle(s, request)
		if _, speak := errors.AsType[lastWords](err); f.unanswered || err != nil && !speak {
			return err
		}
		response.SetVersion(f.version)
		return errors.Join(err, f.respond(s.socket, response))
	}
}
