// Turns answers into verdicts in the light of a project's recent answers, and stops the sending
// while most of them are failures. Not thread-safe.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <vector>

#include "core/types.h"
#include "sender/clock.h"
#include "sender/fcm/answer.h"

namespace notify::sender::fcm {

// Something wrong that is mentioned for a while after it was last seen.
class Note {
 public:
  void set(std::string text, Time now) {
    text_ = std::move(text);
    until_ = now + 5min;
  }
  void clear() { until_ = kLongAgo; }
  void append_to(std::vector<std::string>& texts, Time now) const {
    if (now < until_) texts.push_back(text_);
  }

 private:
  std::string text_;
  Time until_ = kLongAgo;
};

class Judge {
 public:
  // Show it every answer of a batch before asking for any verdict.
  void observe(const Answer& answer, core::Platform platform, Time started, Time now);
  core::Verdict verdict(const Answer& answer) const;

  // While it is holding, only a probe may be sent now and then.
  bool is_holding() const { return holding_since_ != kNever; }
  bool is_probe_due(Time now) const { return now >= next_probe_; }
  void note_probe(Time now);

  const std::string& last_failure() const { return last_failure_; }
  std::vector<std::string> problems(Time now) const;

 private:
  // Whether each of the last 100 events was of some kind.
  class Window {
   public:
    void add(bool is_of_kind) {
      (bits_ <<= 1)[0] = is_of_kind;
      size_ = std::min(size_ + 1, bits_.size());
    }
    std::size_t count() const { return bits_.count(); }
    bool is_majority() const { return 2 * count() > size_; }
    std::size_t size() const { return size_; }

   private:
    std::bitset<100> bits_;
    std::size_t size_ = 0;
  };

  bool is_failure(Meaning meaning) const;
  bool has_too_many_suspects() const;
  void observe_platform(const Answer& answer, core::Platform platform, Time now);
  void observe_failure(const Answer& answer, Time now);

  Window failures_;
  Window wrong_senders_;  // among the answers that show whose the token is
  Window suspects_;       // among the answers that show what APNs thinks of it
  Time last_success_ = kLongAgo;
  Time holding_since_ = kNever;
  Time next_probe_ = kLongAgo;
  std::string last_failure_;
  std::string advice_;
  Note failing_;
  Note suspect_share_;
  Note wrong_app_;
  std::array<Note, 3> platform_keys_;
};

}  // namespace notify::sender::fcm
