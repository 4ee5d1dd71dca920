#include "jobs/runner/status.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <thread>
#include <utility>

#include "core/base/arithmetic.hpp"
#include "core/base/enum_names.hpp"
#include "io/output/output.hpp"
#include "io/store/reader.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "io/text/text_file.hpp"
#include "jobs/runner/block_index.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/record.hpp"

namespace ranksweep::runner {
namespace {

enum class JobState { submitted, running, merging, stopped, ready, done };
constexpr std::array<std::string_view, 6> names_of(JobState /*tag*/) {
  return {"submitted", "running", "merging", "stopped", "ready", "done"};
}

struct JobStatus {
  JobState state = JobState::done;
  store::FileKind kind = store::FileKind::sweep;
  std::int64_t bytes = 0;
  std::int64_t blocks_done = 0;
  std::int64_t blocks = 0;
  std::int64_t items_done = 0;
  std::string item_name;
  double items_per_s = kUnknown;
  double eta_s = 0;
  std::string job_id;  // only while it is submitted

  double fraction_done() const {
    if (state == JobState::submitted) return 0;
    return blocks == 0 ? 1 : static_cast<double>(blocks_done) / blocks;
  }
};

JobStatus status_of_submission(const Parts& parts) {
  constexpr std::size_t kLongestRecord = 256;
  const std::string path = submission_path(parts.output());
  if (access(path.c_str(), F_OK) != 0) {
    throw text::InputError(
        fmt::format("neither {} nor {} exists, and 'ranksweep submit' has queued no job to make them", parts.output(),
                    parts.folder()));
  }
  const std::string record = text::read_text_file(path, kLongestRecord);
  const std::vector<std::string> words = text::split(text::trimmed(record), ' ');
  const std::optional<store::FileKind> kind = words.size() == 2 ? enum_named<store::FileKind>(words[0]) : std::nullopt;
  if (!kind)
    throw text::InputError(fmt::format("{}: the file is damaged; 'squeue' shows whether the job is queued", path));
  return {.state = JobState::submitted, .kind = *kind, .eta_s = kUnknown, .job_id = words[1]};
}

JobStatus status_of_parts(const Parts& parts) {
  const SavedPlan plan = parts.required_plan();
  const BlockIndex index(parts, plan);
  const std::int64_t missing = index.blocks_missing();
  const double rate = index.blocks_per_s() > 0 ? index.blocks_per_s() : kUnknown;
  const JobState alive = missing > 0 ? JobState::running : JobState::merging;
  const JobState dead = missing > 0 ? JobState::stopped : JobState::ready;
  return {.state = parts.is_locked() ? alive : dead,
          .kind = plan.job.layout.kind,
          .bytes = index.bytes(),
          .blocks_done = index.blocks_done(),
          .blocks = plan.job.blocks,
          .items_done = index.items_done(),
          .item_name = plan.job.item_name,
          .items_per_s = rate * index.items_done() / std::max<std::int64_t>(index.blocks_done(), 1),
          .eta_s = missing == 0 ? 0 : missing / rate};
}

JobStatus status_of(const Parts& parts) {
  const bool has_output = access(parts.output().c_str(), F_OK) == 0;
  if (!has_output && !parts.exists()) return status_of_submission(parts);
  if (!has_output || (parts.saved_plan() && !parts.is_published())) return status_of_parts(parts);
  return {.kind = store::ResultFile(parts.output()).kind(), .bytes = store::DiskFile(parts.output(), O_RDONLY).size()};
}

std::string status_sentences(const std::string& output, const JobStatus& status) {
  std::string text = fmt::format("{}: {} {}", text::printable(output), name_of(status.kind), name_of(status.state));
  if (status.state == JobState::done) return fmt::format("{}, {}\n", text, text::human_bytes(status.bytes));
  if (status.state == JobState::submitted) {
    return fmt::format(
        "{0}\n  Job {1} has saved no work yet. If 'squeue -j {1}' no longer lists it, see its log in {2}.\n", text,
        text::printable(status.job_id), text::printable(job_folder_of(output)));
  }
  text += fmt::format("\n  {} of {} ({:.1f}%): {} {} in {}\n", text::with_commas(status.blocks_done),
                      text::counted(status.blocks, "block"), 100 * status.fraction_done(),
                      text::with_commas(status.items_done), status.item_name, text::human_bytes(status.bytes));
  if (status.eta_s > 0) {
    text += fmt::format("  {} {}/s, ETA {}{}\n", text::human_count(status.items_per_s), status.item_name,
                        text::human_seconds(status.eta_s), status.state == JobState::stopped ? " once resumed" : "");
  }
  if (status.state == JobState::stopped) text += "  The command that started it resumes it.\n";
  if (status.state == JobState::ready) {
    text += fmt::format("  'ranksweep merge {}' makes the file.\n", text::printable(text::shell_word(output)));
  }
  return text;
}

std::string render_status(const std::string& output, const JobStatus& status, format::Format format) {
  if (format == format::Format::table) return status_sentences(output, status);
  // A finished file no longer knows its blocks, and a submitted job has not saved their number yet.
  const bool has_parts = status.state != JobState::done && status.state != JobState::submitted;
  const auto of_parts = [&](const format::Value& value) { return has_parts ? value : format::Value(); };
  return render_record({{"output", output},
                        {"kind", name_of(status.kind)},
                        {"state", name_of(status.state)},
                        {"fraction_done", status.fraction_done()},
                        {"blocks_done", of_parts(status.blocks_done)},
                        {"blocks", of_parts(status.blocks)},
                        {"items", of_parts(status.item_name)},
                        {"items_done", of_parts(status.items_done)},
                        {"items_per_s", status.items_per_s},
                        {"eta_s", status.eta_s},
                        {"bytes", status.bytes}},
                       format);
}

// Whether Slurm lists a job whose script is in the output's folder. That covers requeues, and the merge after an array.
bool is_queued(const std::string& output) {
  if (access(submission_path(output).c_str(), F_OK) != 0) return false;
  const std::string folder = std::filesystem::path(job_folder_of(output)).filename();
  const std::string command =
      "squeue --noheader --format=%o 2>/dev/null | grep -qF -- " + text::shell_word("/" + folder + "/");
  std::FILE* pipe = popen(command.c_str(), "r");
  return pipe != nullptr && pclose(pipe) == 0;
}

}  // namespace

std::string job_folder_of(const std::string& output) { return output + ".job"; }

std::string submission_path(const std::string& output) { return job_folder_of(output) + "/submitted"; }

void record_submission(const std::string& output, store::FileKind kind, std::int64_t job_id) {
  output::Output(submission_path(output), true).write(fmt::format("{} {}\n", name_of(kind), job_id));
}

std::string describe_status(const std::string& output, format::Format format) {
  return render_status(output, status_of(Parts(output)), format);
}

void watch_status(const std::string& output, format::Format format) {
  constexpr std::chrono::seconds kInterval(2);
  std::optional<std::pair<JobState, std::int64_t>> shown;
  for (int idle_looks = 0;; std::this_thread::sleep_for(kInterval)) {
    JobStatus status;
    try {
      status = status_of(Parts(output));
    } catch (const std::runtime_error&) {
      // The parts come and go while they are read.
      if (!shown || ++idle_looks > 1) throw;
      continue;
    }
    const std::pair now(status.state, status.blocks_done);
    if (std::exchange(shown, now) != now) format::print(render_status(output, status, format));
    if (status.state == JobState::done) return;
    const bool goes_on = status.state == JobState::running || status.state == JobState::merging || is_queued(output);
    idle_looks = goes_on ? 0 : idle_looks + 1;
    if (idle_looks > 1) throw text::Stopped(fmt::format("nothing is running or queued that would finish {}", output));
  }
}

}  // namespace ranksweep::runner
