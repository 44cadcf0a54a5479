// What a sender and the extension say to each other. Each request is the one bytea argument of a
// procedure, and each reply its one bytea result:
//
//   CALL notify_ext.claim($1)     ClaimRequest  -> ClaimReply
//   CALL notify_ext.settle($1)    SettleRequest -> SettleReply
//
// They are procedures so that they commit before the reply is written: a sender that stops
// reading can then hold no lock. Call them outside a transaction block.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/types.h"

namespace notify::protocol {

using Ids = std::vector<std::int64_t>;

struct ClaimRequest {
  core::PerLane<Ids> hints;     // ids read from Kafka, oldest first; may be empty
  std::uint32_t room = 0;       // the most requests to hand out, both lanes together
  std::uint32_t bulk_room = 0;  // the most of those for the bulk lane
  std::uint32_t wait_ms = 0;    // with no broker: how long to wait for work if there is none
};

struct Target {
  std::int64_t device = 0;  // with `revision`, opaque: echo both in DeviceResult
  std::int64_t revision = 0;
  std::string token;
  core::Platform platform{};
  core::TargetKind kind{};
  std::string project;  // empty: the sender's first project
};

// One leased notification. It takes one request for each target.
struct Push {
  std::int64_t id = 0;
  std::int32_t version = 0;
  core::Lane lane{};
  bool silent = false;
  std::string title;    // empty: none
  std::string body;     // empty: none
  std::string data;     // a compact JSON object of strings, or empty
  std::string options;  // a compact JSON object as core::prepare_options leaves it, or empty
  std::int64_t ttl_seconds = 0;  // lifetime left; may exceed what a channel allows
  std::vector<Target> targets;   // never empty
};

struct ClaimReply {
  std::vector<Push> pushes;  // urgent first
  // How many hints, from the front, were dealt with. The rest did not fit: offer them again.
  core::PerLane<std::uint32_t> hints_used;
  // Used hints whose row another transaction was changing. Offer them again shortly.
  core::PerLane<Ids> busy;
  std::uint32_t via_kafka = 0;     // rows taken on a hint, whether sent, skipped or deferred
  std::uint32_t via_postgres = 0;  // rows taken without one
  bool more = false;               // Postgres may hold more rows for the taking right now
};

struct DeviceResult {
  std::int64_t device = 0;
  std::int64_t revision = 0;
  core::Verdict verdict{};
  std::int64_t retry_after_ms = 0;  // the least delay that the channel asked for
  std::string answer;  // such as "404 UNREGISTERED"; empty if accepted; no token or user text
};

// The results for every target of one Push.
struct Report {
  std::int64_t id = 0;
  std::int32_t version = 0;
  std::vector<DeviceResult> results;
};

struct Lease {
  std::int64_t id = 0;
  std::int32_t version = 0;
};

// Safe to repeat, should the reply be lost.
struct SettleRequest {
  std::vector<Report> reports;
  std::vector<Lease> renewals;  // pushes still being worked on
};

struct SettleReply {
  Ids busy;  // reports not recorded, as another transaction was changing the row: send them again
};

}  // namespace notify::protocol
