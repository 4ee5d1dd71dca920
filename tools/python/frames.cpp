// Measurements on their way to and from DataFrames, and the reports on them as JSON.
#include "analysis/reports/distribution.hpp"
#include "analysis/reports/fairness_report.hpp"
#include "analysis/reports/hogging.hpp"
#include "analysis/reports/significance.hpp"
#include "analysis/reports/tenancy.hpp"
#include "io/datasets/frame.hpp"
#include "io/datasets/input_files.hpp"
#include "python/bindings.hpp"

namespace ranksweep::python {
namespace {

using datasets::Frame;
using datasets::Notes;
using Frames = std::vector<Frame>;

void with_notes(const std::function<void(Notes&)>& work) {
  call_at_length([&] {
    Notes notes;
    work(notes);
    for (const std::string& note : notes) text::warn(note);
  });
}

py::list find_files(const std::vector<std::string>& inputs) {
  std::vector<datasets::InputFile> files;
  with_notes([&](Notes& notes) { files = datasets::find_input_files(inputs, {}, notes); });
  py::list found;
  for (const datasets::InputFile& file : files)
    found.append(py::make_tuple(py::bytes(file.path), text_of(file.name), file.found));
  return found;
}

// A file that was only found, by a pattern or in a folder, is skipped when it holds no measurements.
std::optional<Frame> read_frame(const std::string& path, bool was_found) {
  std::optional<Frame> frame;
  with_notes([&](Notes& notes) {
    try {
      frame = datasets::read_frame(path, notes);
      // A pattern also brings the notes that lie among the measurements, which have no column of times.
      Notes unused;
      if (was_found && datasets::extension_of(path) == "txt") datasets::datasets_of({*frame}, "", unused);
    } catch (const text::InputError& error) {
      const bool is_empty = dynamic_cast<const datasets::NothingToRead*>(&error) != nullptr;
      if (!was_found || !(is_empty || frame)) throw;
      frame.reset();
      notes.push_back(std::string("skipped ") + error.what());
    }
  });
  return frame;
}

// Each is the bytes of its doubles, or a list where it has text.
py::dict columns_of(const Frame& frame) {
  py::dict columns;
  for (std::size_t field = 0; field < frame.fields.size(); ++field) {
    const std::vector<tables::Cell>& cells = frame.columns[field];
    if (std::ranges::none_of(cells, tables::is_word)) {
      columns[text_of(frame.fields[field].name)] = bytes_of(std::span(cells));
      continue;
    }
    py::list values;
    for (const tables::Cell cell : cells)
      values.append(tables::is_word(cell) ? py::object(text_of(frame.words->text(cell))) : py::float_(cell));
    columns[text_of(frame.fields[field].name)] = values;
  }
  return columns;
}

// Where a code is not negative, the cell is that one of the texts.
void add_column(Frame& frame, const std::string& name, const py::buffer& numbers, const std::vector<int>& codes,
                const std::vector<std::string>& texts) {
  const py::buffer_info view = numbers.request();
  const std::span values(static_cast<const double*>(view.ptr), static_cast<std::size_t>(view.size));
  std::vector<tables::Cell>& cells = frame.columns.emplace_back();
  for (const double value : values) cells.push_back(std::isfinite(value) ? value : kUnknown);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] >= 0) cells.at(row) = frame.words->cell(texts.at(codes[row]));
  }
  frame.fields.push_back({name, texts.empty() ? tables::CellKind::number : tables::CellKind::text,
                          tables::unit_of_key(tables::column_key(name))});
}

py::str json_of(const std::function<reports::Report(Notes&)>& make_report) {
  return text_of(call_at_length([&] {
    Notes notes;
    reports::Report report = make_report(notes);
    reports::print_report(std::move(report), notes, format::Format::json);
  }));
}

reports::SharedRun shared_run(const Frames& tenants, const Frames& solo, const std::string& column,
                              const std::vector<std::string>& matches, Notes& notes) {
  return reports::matched_run(datasets::datasets_of(tenants, column, notes),
                              reports::baselines_of(datasets::datasets_of(solo, column, notes)), matches, notes);
}

py::bytearray bytes_of_series(const datasets::Series& series) {
  std::vector<double> values;
  series.for_each([&](double value) { values.push_back(value); });
  return bytes_of(std::span<const double>(values));
}

void bind_reports(py::module_& module) {
  module.def("statistics", [](const Frames& frames, const std::string& column, const std::vector<double>& percents) {
    return json_of([&](Notes& notes) {
      return reports::distribution_report(datasets::datasets_of(frames, column, notes), {percents, 0});
    });
  });
  module.def("fairness", [](const Frames& frames, const std::string& column) {
    return json_of([&](Notes& notes) { return reports::fairness_report(shared_run(frames, {}, column, {}, notes)); });
  });
  module.def("significance", [](const Frames& frames, const std::string& column, double alpha) {
    return json_of([&](Notes& notes) {
      const std::vector<datasets::Dataset> groups = datasets::datasets_of(frames, column, notes);
      return reports::significance_report(groups, reports::significance_of(groups, alpha));
    });
  });
  module.def("hogging", [](const Frames& tenants, const Frames& solo, const std::string& column,
                           const std::vector<std::string>& matches, double threshold) {
    return json_of([&](Notes& notes) {
      const reports::SharedRun run = shared_run(tenants, solo, column, matches, notes);
      return reports::hogging_report(run, reports::hogging_of(run, threshold));
    });
  });
  module.def("tenancy", [](const Frames& tenants, const Frames& solo, const std::vector<std::string>& matches) {
    reports::Tenancy tenancy;
    const py::str json = json_of([&](Notes& notes) {
      const reports::SharedRun run = shared_run(tenants, solo, "", matches, notes);
      tenancy = reports::tenancy_of(run);
      return reports::tenancy_report(run, tenancy);
    });
    return py::make_tuple(json, bytes_of_series(tenancy.iterations), bytes_of_series(tenancy.totals));
  });
}

}  // namespace

void bind_frames(py::module_& module) {
  py::class_<datasets::FrameOrigin>(module, "Origin")
      .def(py::init([](const std::string& name) { return datasets::FrameOrigin{name, name}; }))
      .def("common_with", [](datasets::FrameOrigin one, const datasets::FrameOrigin& other) {
        datasets::RunFacts common;
        for (const auto& [key, value] : one.facts.all()) {
          if (key != "wall_s" && other.facts.text({key}) == value) common.add(key, value);
        }
        one.facts = common;
        return one;
      });
  py::class_<Frame>(module, "Frame")
      .def(py::init([](const std::string& name, const datasets::FrameOrigin& origin) { return Frame{name, origin}; }))
      .def("origin", [](const Frame& frame) { return frame.origin; })
      .def("columns", columns_of)
      .def("add_column", add_column)
      .def("prepare_throughput",
           [](Frame& frame, const std::string& column, std::optional<double> batch, std::optional<double> seq_len) {
             with_notes([&](Notes& notes) { datasets::prepare_throughput(frame, column, batch, seq_len, notes); });
           })
      .def("throughput",
           [](const Frame& frame) {
             std::vector<double> rates;
             call_briefly([&] { rates = datasets::throughput_of_rows(frame); });
             return bytes_of(std::span<const double>(rates));
           })
      .def("values", [](const Frame& frame, const std::string& column) {
        datasets::Series values;
        with_notes([&](Notes& notes) { values = datasets::datasets_of({frame}, column, notes)[0].values; });
        return bytes_of_series(values);
      });
  module.def("find_files", find_files);
  module.def("read_frame", read_frame);
  module.def("csv_field", [](const std::string& text) { return text_of(format::csv_field(text)); });
  bind_reports(module);
}

}  // namespace ranksweep::python
