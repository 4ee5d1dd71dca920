// Runs the commands' code inside Python. Only the calling thread ever touches the interpreter.
#include <atomic>
#include <future>
#include <mutex>
#include <unordered_map>

#include "analysis/advice/estimate_text.hpp"
#include "cli/command.hpp"
#include "io/text/errors.hpp"
#include "io/text/host.hpp"
#include "io/text/input_log.hpp"
#include "python/bindings.hpp"
#include "ranksweep/options.hpp"

namespace ranksweep::python {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks(50);

std::timed_mutex turn;

py::object from_messages(const char* name) { return py::module_::import("ranksweep._messages").attr(name); }

class PythonHost final : public text::Host {
 public:
  void print(std::string_view text) override {
    const std::scoped_lock lock(mutex_);
    output_ += text;
  }
  void warn(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    warnings_.emplace_back(message);
  }
  void show_progress(std::string_view line) override {
    const std::scoped_lock lock(mutex_);
    progress_ = line;
  }
  bool wants_stop() const override { return stops_; }

  void stop() { stops_ = true; }
  std::string take_progress() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(progress_, {});
  }

  // With the GIL, once the work has ended.
  std::string conclude(std::future<void>& work) {
    for (const std::string& warning : warnings_) from_messages("warn")(text_of(warning));
    const auto raise = [](const char* type, const std::exception& error) {
      PyErr_SetObject(from_messages(type).ptr(), text_of(error.what()).ptr());
      throw py::error_already_set();
    };
    try {
      work.get();
    } catch (const text::InputError& error) {
      raise("InputError", error);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      raise("RunError", error);
    }
    return std::move(output_);
  }

 private:
  std::mutex mutex_;
  std::string output_;
  std::vector<std::string> warnings_;
  std::string progress_;
  std::atomic<bool> stops_ = false;
};

bool ends_soon(const std::future<void>& work) {
  const py::gil_scoped_release released;
  return work.wait_for(kBetweenLooks) == std::future_status::ready;
}

// Thousands of answers then hold each key once. The GIL guards the map, and its strings outlive the interpreter.
py::handle shared_key(const std::string& key) {
  static std::unordered_map<std::string, py::handle> known;
  py::handle& shared = known[key];
  if (!shared) shared = text_of(key).release();
  return shared;
}

struct ToPython {
  py::object operator()(std::monostate /*null*/) const { return py::none(); }
  py::object operator()(const std::string& text) const { return text_of(text); }
  py::object operator()(const format::Value::Array& items) const {
    py::list list;
    for (const format::Value& item : items) list.append(std::visit(*this, item.data));
    return list;
  }
  py::object operator()(const format::Value::Object& members) const {
    py::dict dict;
    for (const auto& [key, value] : members) dict[shared_key(key)] = std::visit(*this, value.data);
    return dict;
  }
  py::object operator()(const auto& number) const { return py::cast(number); }
};

// The command's own steps. Parsing no flags and no JSON saves a quarter of the time.
py::object estimate(const std::string& spec_text) {
  format::Value answer;
  call_briefly([&] {
    const search::Space space(spec::load_spec({.text = spec_text, .with_texts = false}).sweep);
    require_one_point(space, "estimate");
    answer = advice::estimate_value(space);
  });
  return std::visit(ToPython(), answer.data);
}

}  // namespace

py::str text_of(const std::string& bytes) {
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace");
  if (text == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(text);
}

std::string call_briefly(const std::function<void()>& work) {
  PythonHost host;
  std::packaged_task<void()> task(work);
  std::future<void> result = task.get_future();
  {
    const py::gil_scoped_release released;
    const text::HostScope scope(host, text::HostScope::Reach::this_thread);
    task();
  }
  return host.conclude(result);
}

std::string call_at_length(const std::function<void()>& work) {
  PythonHost host;
  const py::object line = from_messages("ProgressLine")();
  std::future<void> result = std::async(std::launch::async, [&] {
    std::unique_lock lock(turn, std::defer_lock);
    while (!lock.try_lock_for(kBetweenLooks)) {
      if (host.wants_stop()) return;
    }
    const text::HostScope scope(host, text::HostScope::Reach::all_threads);
    const text::InputLog inputs;
    work();
  });
  try {
    while (!ends_soon(result)) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (const std::string progress = host.take_progress(); !progress.empty()) line.attr("show")(text_of(progress));
    }
  } catch (const py::error_already_set&) {
    host.stop();
    while (!ends_soon(result)) {
    }
    line.attr("clear")();
    throw;
  }
  line.attr("clear")();
  return host.conclude(result);
}

void call_in_turn(const std::function<void()>& work) {
  const py::gil_scoped_release released;
  const std::scoped_lock lock(turn);
  work();
}

void bind_calls(py::module_& module) {
  module.def("estimate", estimate);
  module.def("run_command",
             [](const std::vector<std::string>& words, const std::optional<std::string>& spec_text, bool is_brief) {
               return text_of((is_brief ? call_briefly : call_at_length)([&] { cli::run_command(words, spec_text); }));
             });
}

}  // namespace ranksweep::python
