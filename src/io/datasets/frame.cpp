#include "io/datasets/frame.hpp"

#include <fmt/core.h>

#include "io/datasets/dataset_names.hpp"
#include "io/datasets/read_datasets.hpp"
#include "io/datasets/read_plan.hpp"
#include "io/text/host.hpp"

namespace ranksweep::datasets {
namespace {

std::size_t rows_of(const Frame& frame) { return frame.columns.empty() ? 0 : frame.columns[0].size(); }

class FrameSource final : public Source {
 public:
  explicit FrameSource(const Frame& frame) : Source(frame.name, frame.origin.kind), frame_(frame) {
    fields = frame.fields;
    has_header = frame.origin.has_header;
    facts = frame.origin.facts;
  }

  void scan(const std::vector<Use>& uses, const Visit& visit) override {
    tables::Batch batch{rows_of(frame_), std::vector<std::vector<tables::Cell>>(fields.size())};
    for (std::size_t field = 0; field < fields.size(); ++field) {
      if (uses[field] == Use::none) continue;
      batch.columns[field] = frame_.columns[field];
      for (std::size_t row = 0; row < batch.rows; ++row) {
        tables::Cell& cell = batch.columns[field][row];
        if (tables::is_word(cell)) cell = cell_of_text(*this, field, uses[field], frame_.words->text(cell), row + 1);
      }
    }
    visit(batch);
  }

 private:
  const Frame& frame_;
};

void replace_size(Frame& frame, Aliases names, std::string_view what, std::optional<double> given, Notes& notes) {
  if (!given) return;
  if (!(*given > 0)) throw text::InputError(fmt::format("{}: {} will not do; give a number above 0", what, *given));
  const std::optional<std::size_t> own = first_field(frame.fields, names);
  const double recorded = own && rows_of(frame) > 0 ? frame.columns[*own][0] : frame.origin.facts.number(names);
  if (std::islessgreater(recorded, *given))
    notes.push_back(
        fmt::format("{}: it records a {} of {}, but the {} given is used", frame.name, what, recorded, *given));
  std::vector<tables::Cell> values(rows_of(frame), *given);
  if (own) {
    frame.fields[*own].kind = tables::CellKind::number;
    frame.columns[*own] = std::move(values);
  } else {
    frame.fields.push_back({std::string(*names.begin())});
    frame.columns.push_back(std::move(values));
  }
}

}  // namespace

Frame read_frame(const std::string& path, Notes& notes) {
  const std::unique_ptr<Source> source = open_source(path);
  if (source->kind == SourceKind::trace)
    throw text::InputError(path + " holds traces; read its events with read_trace, and add those as a DataFrame");
  source->find_later_fields();
  Frame frame{.fields = source->fields};
  frame.columns.resize(frame.fields.size());
  source->scan(std::vector(frame.fields.size(), Use::any), [&](tables::Batch& batch) {
    text::stop_if_host_asks();
    for (std::size_t field = 0; field < frame.fields.size(); ++field) {
      const std::span cells = std::span(batch.columns[field]).first(batch.rows);
      frame.columns[field].insert(frame.columns[field].end(), cells.begin(), cells.end());
    }
  });
  if (rows_of(frame) == 0) throw NothingToRead(path + ": there are no rows of data");
  frame.origin = {path, plain_name_of(path, "auto"), source->kind, source->has_header, source->facts};
  *frame.words = std::move(source->words);
  notes.insert(notes.end(), source->notes.begin(), source->notes.end());
  return frame;
}

void prepare_throughput(Frame& frame, const std::string& column, std::optional<double> batch,
                        std::optional<double> seq_len, Notes& notes) {
  const std::optional<std::size_t> chosen = tables::find_field(frame.fields, column);
  if (!chosen) throw text::InputError(frame.name + ": " + tables::no_such_field(frame.fields, column));
  const std::string unit = tables::seconds_in(frame.fields[*chosen].unit) ? frame.fields[*chosen].unit : "ms";
  const std::vector<tables::Cell> times = frame.columns[*chosen];
  for (std::size_t field = frame.fields.size(); field-- > 0;) {
    const std::vector<tables::Field> alone{frame.fields[field]};
    if (first_field(alone, kIterationNames) || first_field(alone, kTimestampNames) || first_field(alone, kModelNames) ||
        first_field(alone, kBatchNames) || first_field(alone, kSequenceNames))
      continue;
    frame.fields.erase(frame.fields.begin() + static_cast<std::ptrdiff_t>(field));
    frame.columns.erase(frame.columns.begin() + static_cast<std::ptrdiff_t>(field));
  }
  frame.fields.push_back({"latency_" + unit, tables::CellKind::number, unit});
  frame.columns.push_back(times);
  replace_size(frame, kBatchNames, "batch_size", batch, notes);
  replace_size(frame, kSequenceNames, "seq_len", seq_len, notes);
  for (const Aliases& names : {kBatchNames, kSequenceNames}) {
    if (!first_field(frame.fields, names) && !(frame.origin.facts.number(names) > 0))
      throw text::InputError(frame.name + ": throughput needs batch_size and seq_len, and it does not record both");
  }
}

std::vector<double> throughput_of_rows(const Frame& frame) {
  FrameSource source(frame);
  ReadPlan plan(source, {}, {.column = "throughput"});
  plan.uses[plan.time.value()] = Use::number;
  std::vector<double> rates;
  source.scan(plan.uses, [&](tables::Batch& batch) {
    plan.derive(batch);
    rates = std::move(batch.columns[plan.value]);
  });
  return rates;
}

std::vector<Dataset> datasets_of(const std::vector<Frame>& frames, const std::string& column, Notes& notes) {
  std::vector<Dataset> datasets;
  for (const Frame& frame : frames) {
    FrameSource source(frame);
    const InputFile file{.path = frame.origin.path, .name = frame.name, .plain_name = frame.origin.plain_name};
    const std::string unit = datasets.empty() || !tables::seconds_in(datasets[0].unit) ? "" : datasets[0].unit;
    datasets.push_back(std::move(read_datasets(source, file, {.column = column, .with_timing = true}, unit).at(0)));
    datasets.back().name = frame.name;
    notes.insert(notes.end(), source.notes.begin(), source.notes.end());
  }
  return datasets;
}

}  // namespace ranksweep::datasets
