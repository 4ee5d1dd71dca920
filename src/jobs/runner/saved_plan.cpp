#include "jobs/runner/saved_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/enum_names.hpp"
#include "io/store/bytes.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::runner {
namespace {

// Raise it when the bytes of a plan, a record or a packed piece change.
constexpr std::uint32_t kPartsVersion = 2;

// One description of the fields serves both directions.
struct PlanPacker {
  std::string bytes;
  void field(const std::string& text) { store::pack_text(bytes, text); }
  void field(const auto& plain) { store::pack(bytes, plain); }
  void field(const store::AttributeValue& value) {
    store::pack(bytes, value.index());
    std::visit([&](const auto& held) { field(held); }, value);
  }
  void length(const auto& items) { store::pack(bytes, items.size()); }
};

struct PlanUnpacker {
  store::Unpacker bytes;
  void field(std::string& text) { text = bytes.next_text(); }
  template <typename Plain>
  void field(Plain& plain) {
    plain = bytes.next<Plain>();
  }
  void field(store::AttributeValue& value) {
    const std::array<store::AttributeValue, 3> alternatives{std::int64_t{}, 0.0, ""};
    value = alternatives.at(bytes.next<std::size_t>());
    std::visit([&](auto& held) { field(held); }, value);
  }
  void length(auto& items) { items.resize(bytes.next<std::size_t>()); }
};

void visit_fields(auto& archive, auto& plan) {
  const auto fields = [&](auto&... each) { (archive.field(each), ...); };
  const auto list = [&](auto& items) -> auto& {
    archive.length(items);
    return items;
  };
  auto& layout = plan.job.layout;
  fields(plan.model, plan.job.blocks, plan.job.item_name, plan.job.items, layout.kind);
  for (auto& [name, value] : list(layout.attributes)) fields(name, value);
  for (auto& [name, text] : list(layout.texts)) fields(name, text);
  for (auto& shard : list(plan.job.shards)) {
    fields(shard.end_block);
    for (auto& [name, value] : list(shard.attributes)) fields(name, value);
  }
  for (auto& contest : list(plan.job.contests)) fields(contest);
  for (auto& schema : list(layout.schemas)) {
    fields(schema.name, schema.chunk_rows);
    for (auto& column : list(schema.columns)) {
      fields(column.name, column.type, column.unit, column.description);
      for (auto& category : list(column.categories)) fields(category);
    }
  }
}

struct NumberedLine {
  int number;
  std::string text;
};

std::vector<NumberedLine> lines_only_in(const std::string& text, const std::string& other) {
  const std::vector<std::string> other_lines = text::split(other, '\n');
  std::multiset<std::string> unmatched(other_lines.begin(), other_lines.end());
  std::vector<NumberedLine> lines;
  int number = 0;
  for (const std::string& line : text::split(text, '\n')) {
    ++number;
    if (!unmatched.extract(line)) lines.push_back({.number = number, .text = std::string(text::trimmed(line))});
  }
  return lines;
}

// A long line is cut down to its first key and the place where it leaves `other`.
std::string excerpt(const std::string& line, const std::string& other) {
  constexpr std::size_t kLongest = 80;
  const std::size_t same = std::mismatch(line.begin(), line.end(), other.begin(), other.end()).first - line.begin();
  const std::size_t field = same > kLongest / 2 ? line.rfind(", ", same - 2) : std::string::npos;
  std::string shown = line;
  if (field != std::string::npos) {
    const std::size_t first_key_end = std::min(line.find(", "), line.find(": {"));
    shown = line.substr(0, first_key_end) + " ..." + line.substr(field + 1);
  }
  return shown.size() > kLongest ? shown.substr(0, kLongest) + " ..." : shown;
}

std::string listing(const std::vector<NumberedLine>& lines, const std::vector<NumberedLine>& others,
                    std::string_view label) {
  constexpr std::size_t kMaxShown = 5;
  std::string text;
  for (std::size_t index = 0; index < std::min(lines.size(), kMaxShown); ++index) {
    text += fmt::format("\n    {}, line {}: {}", label, lines[index].number,
                        excerpt(lines[index].text, index < others.size() ? others[index].text : ""));
  }
  if (lines.size() > kMaxShown) text += fmt::format("\n    {}: {} more lines", label, lines.size() - kMaxShown);
  return text;
}

std::string text_named(const SavedPlan& plan, const std::string& name) {
  for (const auto& [key, text] : plan.job.layout.texts) {
    if (key == name) return text;
  }
  return "";
}

}  // namespace

std::uint32_t SavedPlan::digest() const {
  PlanPacker packer;
  visit_fields(packer, *this);
  return store::checksum(packer.bytes, kPartsVersion);
}

std::string pack_plan(const SavedPlan& plan) {
  PlanPacker packer;
  packer.field(kPartsVersion);
  packer.field(plan.revision);
  visit_fields(packer, plan);
  std::string bytes;
  store::pack(bytes, store::checksum(packer.bytes));
  return bytes + packer.bytes;
}

std::optional<SavedPlan> unpack_plan(std::string_view bytes, const std::string& name) {
  if (bytes.size() < 2 * sizeof(std::uint32_t)) return std::nullopt;
  PlanUnpacker unpacker{store::Unpacker(bytes)};
  if (unpacker.bytes.next<std::uint32_t>() != store::checksum(bytes.substr(sizeof(std::uint32_t)))) return std::nullopt;
  if (unpacker.bytes.next<std::uint32_t>() != kPartsVersion) {
    throw text::InputError(
        fmt::format("{} is from another release of ranksweep; finish it with that one, or delete it", name));
  }
  SavedPlan plan;
  unpacker.field(plan.revision);
  visit_fields(unpacker, plan);
  return plan;
}

std::string describe_changes(const SavedPlan& before, const SavedPlan& now) {
  if (before.digest() == now.digest()) return "";
  if (before.job.layout.kind != now.job.layout.kind) {
    return fmt::format("\n  it is a {}, and this job is a {}", name_of(before.job.layout.kind),
                       name_of(now.job.layout.kind));
  }
  std::string changes;
  if (before.model != now.model) {
    changes += fmt::format("\n  the program's model has changed: was {} (revision {}), now {} (revision {})",
                           before.model, before.revision, now.model, now.revision);
  }
  if (before.job.shards.size() != now.job.shards.size()) {
    const auto flag = [](const SavedPlan& plan) {
      return plan.job.shards.empty() ? "no --shards" : fmt::format("--shards {}", plan.job.shards.size());
    };
    changes += fmt::format("\n  it was started with {}, and this job has {}", flag(before), flag(now));
  }
  // The resolved spec repeats the figures, and a line is shown once.
  std::set<std::string> shown;
  const auto was_shown = [&](const NumberedLine& line) { return !shown.insert(line.text).second; };
  for (const auto& [name, subject] : {std::pair("figures", "device or profile figures"), std::pair("spec", "spec")}) {
    std::vector<NumberedLine> removed = lines_only_in(text_named(before, name), text_named(now, name));
    std::vector<NumberedLine> added = lines_only_in(text_named(now, name), text_named(before, name));
    std::erase_if(removed, was_shown);
    std::erase_if(added, was_shown);
    if (removed.empty() && added.empty()) continue;
    changes +=
        fmt::format("\n  the {} changed:{}{}", subject, listing(removed, added, "was"), listing(added, removed, "now"));
  }
  return changes.empty() ? "\n  the order of the spec's values, or the job's columns, changed" : changes;
}

}  // namespace ranksweep::runner
