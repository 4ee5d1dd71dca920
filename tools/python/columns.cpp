// The tables of result files.
#include <fmt/core.h>

#include "io/datasets/stored_columns.hpp"
#include "io/store/stored_trace.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "python/bindings.hpp"

namespace ranksweep::python {
namespace {

store::StoredTable table_in(const store::ResultFile& file, const std::string& table, std::int64_t trace) {
  if (table == "results") return file.table("/results");
  const std::int64_t traces = store::count_traces(file);
  if (trace < 0 || trace >= traces) {
    throw text::InputError(
        fmt::format("{}: there is no trace {}; the file holds {}, numbered from 0", file.path(), trace, traces));
  }
  const std::string group = fmt::format("/traces/{}", trace);
  const std::vector<std::string> tables = file.members(group);
  if (std::ranges::count(tables, table) == 0) {
    throw text::InputError(
        fmt::format("{}: a trace has no table '{}'; {}", file.path(), table, text::suggestion(table, tables)));
  }
  return file.table(group + "/" + table);
}

class Columns {
 public:
  Columns(const std::string& path, const std::string& table, std::int64_t trace,
          const std::optional<std::vector<std::string>>& names, const std::string& where) {
    call_at_length([&] { stored_.emplace(table_in(store::ResultFile(path), table, trace), names, where); });
  }
  Columns(const Columns&) = delete;
  Columns& operator=(const Columns&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): wrapping so small a lambda allocates nothing, and closing never throws.
  ~Columns() {
    call_in_turn([&] { stored_.reset(); });
  }

  std::int64_t stored_rows() const { return stored_.value().stored_rows(); }

  py::list describe() const {
    constexpr std::array kNumpyTypes{"?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"};
    py::list columns;
    for (const Column& column : stored_.value().columns()) {
      py::list categories;
      for (const std::string& category : column.categories) categories.append(text_of(category));
      columns.append(py::make_tuple(text_of(column.name), kNumpyTypes.at(index_of(column.type)), categories));
    }
    return columns;
  }

  std::int64_t select(std::int64_t first, std::int64_t end) {
    std::int64_t count = 0;
    call_at_length([&] { count = stored_.value().select(first, end); });
    return count;
  }

  py::bytearray passed() const { return bytes_of(std::span(stored_.value().passed())); }

  void fill(const std::vector<py::buffer>& arrays) {
    std::vector<py::buffer_info> views;
    views.reserve(arrays.size());
    for (const py::buffer& array : arrays) views.push_back(array.request(true));
    call_at_length([&] {
      for (std::size_t column = 0; column < views.size(); ++column) {
        const py::buffer_info& view = views[column];
        stored_.value().read(column,
                             {static_cast<std::byte*>(view.ptr), static_cast<std::size_t>(view.size * view.itemsize)});
      }
    });
  }

 private:
  std::optional<datasets::StoredColumns> stored_;
};

}  // namespace

void bind_columns(py::module_& module) {
  py::class_<Columns>(module, "Columns")
      .def(py::init<std::string, std::string, std::int64_t, std::optional<std::vector<std::string>>, std::string>())
      .def("stored_rows", &Columns::stored_rows)
      .def("describe", &Columns::describe)
      .def("select", &Columns::select)
      .def("passed", &Columns::passed)
      .def("fill", &Columns::fill);
}

}  // namespace ranksweep::python
