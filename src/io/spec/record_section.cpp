#include "io/spec/record_section.hpp"

#include "core/hardware/hardware_keys.hpp"

namespace ranksweep::spec {
namespace {

using hardware::KnownRun;

constexpr std::pair<const char*, std::string KnownRun::*> kRunLabels[] = {{"id", &KnownRun::id},
                                                                          {"source", &KnownRun::source},
                                                                          {"model", &KnownRun::model},
                                                                          {"device", &KnownRun::device},
                                                                          {"architecture", &KnownRun::architecture}};

template <typename Owner>
void read_fields(const Node& map, const std::vector<Field<Owner>>& keys, Owner& owner) {
  for (const Field<Owner>& key : keys) {
    const Node& node = map.require(key.name, value_text(key.get(owner), key));
    const std::vector<KeyValue> values = read_key_axis(node, key);
    if (values.size() > 1) node.fail("give one value");
    key.set(owner, values.front());
  }
}

KnownRun read_known_run(const Node& map) {
  map.check_keys(key_names(known_run_keys(), known_run_labels()));
  KnownRun run;
  for (const auto& [name, member] : kRunLabels) {
    if (const Node* label = map.find(name)) run.*member = label->label();
  }
  read_fields(map, known_run_keys(), run);
  return run;
}

std::string known_run_text(const KnownRun& run) {
  KeyTexts texts;
  for (const auto& [name, member] : kRunLabels) {
    if (!(run.*member).empty()) texts.emplace_back(name, yaml_word(run.*member));
  }
  write_keys(known_run_keys(), run, texts);
  return flow_map(texts);
}

}  // namespace

const std::vector<std::string>& known_run_labels() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const auto& [name, member] : kRunLabels) all.emplace_back(name);
    return all;
  }();
  return names;
}

const std::vector<Field<KnownRun>>& known_run_keys() {
  using R = KnownRun;
  static const std::vector<Field<R>> keys{
      field<R, &R::stack>({.name = "stack", .meaning = "The training software"}),
      field<R, &R::generation>({.name = "generation", .meaning = "Of that software"}),
      field<R, &R::dtype>({.name = "dtype", .meaning = "Type of the GEMMs' inputs"}),
      field<R, &R::gpus>({"gpus", Measure::whole, 1, hardware::kMostGpus, "GPUs of the job"}),
      field<R, &R::parameters>({"parameters", Measure::count, 1, 1e19, "Of the model"}),
      field<R, &R::seq_len>({"seq_len", Measure::whole, 1, 1e9, "Tokens in a sequence"}),
      field<R, &R::tokens>({"tokens", Measure::whole, 1, 1e9, "Of a microbatch, for each GPU that shares it"}),
      field<R, &R::network>({"network", Measure::bit_rate, 0, hardware::kMostRate, "For each GPU; 0: not used"}),
      field<R, &R::traits>({.name = "traits", .meaning = "The methods that it uses"}),
      field<R, &R::error>({"error", Measure::real, -0.999, 1e9, "Predicted over measured step time, less 1"}),
      field<R, &R::held_out_error>(
          {"held_out_error", Measure::real, -0.999, 1e9, "The same by a fit that did not see it"}),
  };
  return keys;
}

const std::vector<Field<hardware::RangeWidths>>& range_width_keys() {
  using W = hardware::RangeWidths;
  static const std::vector<Field<W>> keys{
      field<W, &W::dense_low>({"dense_low", Measure::real, -10, 0, "Log of the range's low end over the estimate"}),
      field<W, &W::dense_high>({"dense_high", Measure::real, 0, 10, "The same for its high end"}),
      field<W, &W::experts_low>({"experts_low", Measure::real, -10, 0, "The low end for a model with experts"}),
      field<W, &W::experts_high>({"experts_high", Measure::real, 0, 10, "The high end for a model with experts"}),
  };
  return keys;
}

hardware::TrackRecord read_record(const Node& profile) {
  hardware::TrackRecord record;
  if (const Node* runs = profile.find("runs"); runs != nullptr && !runs->is_null()) {
    if (!runs->is_list()) runs->fail("expected a list of runs, as 'ranksweep calibrate' writes it");
    for (const Node& run : runs->items) record.runs.push_back(read_known_run(run));
  }
  if (const Node* ranges = profile.find("ranges")) {
    ranges->check_keys(key_names(range_width_keys()));
    if (record.runs.empty()) ranges->fail("ranges grow with the distance from 'runs', so give those too");
    read_fields(*ranges, range_width_keys(), record.widths.emplace());
  }
  return record;
}

std::string record_text(const hardware::TrackRecord& record) {
  if (record.runs.empty()) return "";
  std::vector<std::string> runs(record.runs.size());
  std::ranges::transform(record.runs, runs.begin(), known_run_text);
  KeyTexts widths;
  if (record.widths) write_keys(range_width_keys(), *record.widths, widths);
  return block_list("runs", runs) + (record.widths ? block_map("ranges", widths) : "");
}

void add_record(const hardware::TrackRecord& more, hardware::TrackRecord& record) {
  if (more.widths || (record.widths && !more.runs.empty())) record = {.widths = more.widths};
  record.runs.insert(record.runs.end(), more.runs.begin(), more.runs.end());
}

}  // namespace ranksweep::spec
