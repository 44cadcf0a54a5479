#include "extension/queue/composer.h"

#include "core/content.h"
#include "core/locale.h"
#include "core/names.h"
#include "extension/pg/json.h"

namespace notify::queue {
namespace {

core::Variables variables_of(const Message& message, optional<std::int32_t> digest_count) {
  core::Variables variables;
  if (digest_count) variables.emplace(core::kCountVariable, std::to_string(*digest_count));
  if (!message.vars) return variables;
  pg::each_member(*message.vars, [&](const pg::Member& member) {
    if (member.type != jbvNull) variables.emplace(member.key, member.text);
    return true;
  });
  return variables;
}

Content failure(const std::string& name, const std::string& cause) {
  Content content;
  content.error = "template \"" + name + "\": " + cause;
  return content;
}

}  // namespace

std::string template_named(Store& store, std::string_view name) {
  std::string folded = core::fold(name);
  if (find_latest(store.templates, Template::kKey, folded)) return folded;
  throw pg::Error(ERRCODE_UNDEFINED_OBJECT,
                  "notification template \"" + core::excerpt(name) + "\" does not exist",
                  "Define it with notify_define_template(). notify_templates lists them.");
}

Content Composer::compose(const Message& message, const std::string& locale,
                          optional<std::int32_t> digest_count) {
  if (!message.template_name) {
    Content content = stored_content(message);
    if (!digest_count) return content;
    return fit_content(message, core::with_count(content.title, *digest_count),
                       core::with_count(content.body, *digest_count));
  }
  const std::string& name = *message.template_name;
  try {
    const optional<Texts>& found = texts(name, locale);
    if (!found) {
      return failure(name, locale.empty() ? "the user has no locale, and there is no text for *"
                                          : "there is no text for " + locale + " or *");
    }
    const core::Variables variables = variables_of(message, digest_count);
    return fit_content(message, found->title.render(variables), found->body.render(variables));
  } catch (const core::RenderError& error) {
    return failure(name, error.what());
  } catch (const core::UsageError& error) {  // another release of ICU took this text
    return failure(name, error.what());
  }
}

const optional<Composer::Texts>& Composer::texts(const std::string& name,
                                                 const std::string& locale) {
  const std::pair key{name, locale};
  if (const auto known = texts_.find(key); known != texts_.end()) return known->second;
  optional<Texts> found;
  for (const std::string& tag : core::locale_fallbacks(locale)) {
    if (const auto row = store_.templates.find(name, tag)) {
      found.emplace(Texts{{row->title, tag, "title"}, {row->body, tag, "body"}});
      break;
    }
  }
  return texts_.emplace(key, std::move(found)).first->second;
}

}  // namespace notify::queue
