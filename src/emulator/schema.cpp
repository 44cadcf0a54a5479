#include "emulator/schema.h"

namespace notify::emulator {
namespace {

using enum Kind;

constexpr Field kNotification[] = {{"title"}, {"body"}, {"image"}};
constexpr Field kFcmOptions[] = {{"analytics_label", kAnalyticsLabel}};

constexpr Field kRgba[] = {
    {"red", kNumber}, {"green", kNumber}, {"blue", kNumber}, {"alpha", kNumber}};
constexpr Field kLightSettings[] = {
    {"color", kObject, kRgba}, {"light_on_duration", kDuration}, {"light_off_duration", kDuration}};
constexpr Field kNotificationPriorities[] = {{"priority_unspecified"}, {"priority_min"},
                                             {"priority_low"},         {"priority_default"},
                                             {"priority_high"},        {"priority_max"}};
constexpr Field kVisibilities[] = {{"visibility_unspecified"}, {"private"}, {"public"}, {"secret"}};
constexpr Field kProxies[] = {{"proxy_unspecified"}, {"allow"}, {"deny"}, {"if_priority_lowered"}};
constexpr Field kAndroidNotification[] = {
    {"tag"},
    {"title"},
    {"body"},
    {"icon"},
    {"color", kColor},
    {"sound"},
    {"click_action"},
    {"body_loc_key"},
    {"body_loc_args", kStringList},
    {"title_loc_key"},
    {"title_loc_args", kStringList},
    {"channel_id"},
    {"ticker"},
    {"sticky", kBool},
    {"event_time"},
    {"local_only", kBool},
    {"notification_priority", kEnum, kNotificationPriorities},
    {"default_sound", kBool},
    {"default_vibrate_timings", kBool},
    {"default_light_settings", kBool},
    {"vibrate_timings", kStringList},
    {"visibility", kEnum, kVisibilities},
    {"notification_count", kNumber},
    {"light_settings", kObject, kLightSettings},
    {"image"},
    {"bypass_proxy_notification", kBool},
    {"proxy", kEnum, kProxies},
};
constexpr Field kAndroidPriorities[] = {{"normal"}, {"high"}};
constexpr Field kAndroid[] = {
    {"collapse_key"},
    {"priority", kEnum, kAndroidPriorities},
    {"ttl", kAndroidTtl},
    {"notification", kObject, kAndroidNotification},
    {"restricted_package_name"},
    {"data", kData},
    {"fcm_options", kObject, kFcmOptions},
    {"direct_boot_ok", kBool},
    {"bandwidth_constrained_ok", kBool},
    {"restricted_satellite_ok", kBool},
};

constexpr Field kApnsOptions[] = {{"analytics_label", kAnalyticsLabel}, {"image"}};
constexpr Field kApns[] = {{"headers", kApnsHeaders},
                           {"payload", kFreeObject},
                           {"fcm_options", kObject, kApnsOptions},
                           {"live_activity_token"}};

constexpr Field kWebpushOptions[] = {{"link", kLink}, {"analytics_label", kAnalyticsLabel}};
constexpr Field kWebpush[] = {{"headers", kWebpushHeaders},
                              {"data", kData},
                              {"notification", kFreeObject},
                              {"fcm_options", kObject, kWebpushOptions}};

constexpr Field kMessage[] = {
    {"token", kTarget},
    {"fid", kTarget},
    {"topic", kTarget},
    {"condition", kTarget},
    {"notification", kObject, kNotification},
    {"data", kData},
    {"android", kObject, kAndroid},
    {"apns", kObject, kApns},
    {"webpush", kObject, kWebpush},
    {"fcm_options", kObject, kFcmOptions},
    {"android_v2", kFreeObject},
    {"name"},
};
constexpr Field kRequest[] = {{"message", kObject, kMessage}, {"validate_only", kBool}};

bool is_camel_case_of(std::string_view snake, std::string_view name) {
  size_t matched = 0;
  for (size_t i = 0; i < snake.size(); ++i) {
    const int expected = snake[i] == '_' ? snake[++i] - 'a' + 'A' : snake[i];
    if (matched == name.size() || name[matched] != expected) return false;
    ++matched;
  }
  return matched == name.size();
}

}  // namespace

std::span<const Field> request_fields() {
  return kRequest;
}

const Field* find_field(std::span<const Field> fields, std::string_view name) {
  for (const Field& field : fields) {
    if (field.name == name || is_camel_case_of(field.name, name)) return &field;
  }
  return nullptr;
}

}  // namespace notify::emulator
