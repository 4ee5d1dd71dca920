#include "jobs/slurm/submit.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <optional>

#include "io/output/output.hpp"
#include "io/output/rules.hpp"
#include "io/store/bytes.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/parts.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/record.hpp"
#include "jobs/runner/runner.hpp"
#include "jobs/runner/status.hpp"

namespace ranksweep::slurm {
namespace {

// Links are kept, since a compute node may reach a folder only by the name that the user gave.
std::string absolute_path(const std::string& path) {
  if (path.starts_with('/')) return path;
  std::array<char, PATH_MAX> folder{};
  if (getcwd(folder.data(), folder.size()) == nullptr) store::throw_system_error(".", "find the working folder");
  return fmt::format("{}/{}", folder.data(), path);
}

std::string program_path() {
  std::array<char, PATH_MAX> path{};
  return readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 ? path.data() : "ranksweep";
}

// A spec or a script in the job's folder. It is named after its contents, so that a later submission never changes
// what a queued job will read.
class JobFile {
 public:
  JobFile(const std::string& folder, std::string_view stem, std::string contents, std::string_view extension)
      : path_(fmt::format("{}/{}-{:08x}.{}", folder, stem, store::checksum(contents), extension)),
        contents_(std::move(contents)) {}

  const std::string& path() const { return path_; }
  const std::string& contents() const { return contents_; }

  void check() const {
    if (!is_saved()) output::check_file(path_, true);
  }
  void save() const {
    if (!is_saved()) output::Output(path_, true).write(contents_);
  }

 private:
  // A file that is already right is left alone, so an earlier job's spec can be the input of the next.
  bool is_saved() const {
    struct stat status{};
    if (lstat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    return store::DiskFile(path_, O_RDONLY).read_all() == contents_;
  }

  std::string path_;
  std::string contents_;
};

std::int64_t call_sbatch(const std::string& options, const std::string& script) {
  constexpr int kNotFound = 127;
  std::FILE* pipe = popen(fmt::format("sbatch --parsable {}{}", options, text::shell_word(script)).c_str(), "r");
  if (pipe == nullptr) store::throw_system_error("sbatch", "start");
  std::int64_t id = 0;
  // A site's wrapper may print lines of its own before "ID" or "ID;CLUSTER".
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;) {
    char* end = nullptr;
    const std::int64_t number = std::strtoll(line.data(), &end, 10);
    if (number > 0 && (*end == ';' || *end == '\n' || *end == '\0')) id = number;
  }
  const int status = pclose(pipe);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kNotFound) {
    throw text::RunError(
        "sbatch was not found; submit from a node that has Slurm, or pass --dry-run to see the script");
  }
  if (id == 0) throw text::RunError(fmt::format("sbatch did not take {}", script));
  if (status != 0) throw text::RunError(fmt::format("job {} failed; its log is in {}", id, output::folder_of(script)));
  return id;
}

}  // namespace

void submit_job(const Submission& submission, const runner::Job& job, const std::string& spec) {
  const SlurmOptions& slurm = submission.slurm;
  runner::check_can_run(job, submission.output, submission.force);
  if (slurm.tasks > 0 && slurm.tasks < slurm.nodes) {
    throw text::InputError(
        fmt::format("--tasks {} counts the ranks on all nodes together; give at least {}, one for each node",
                    slurm.tasks, slurm.nodes));
  }
  if (slurm.array > job.plan().blocks) {
    text::warn(fmt::format("the job has only {}, so some of the {} tasks will have nothing to do",
                           text::counted(job.plan().blocks, "block"), slurm.array));
  }
  const std::string output = absolute_path(submission.output);
  const std::string folder = runner::job_folder_of(output);
  const JobFile spec_file(folder, "spec", spec, "yaml");
  const BatchJob batch{.program = program_path(),
                       .command = submission.command,
                       .spec = spec_file.path(),
                       .output = output,
                       .log_folder = folder,
                       .force = submission.force,
                       .shards = std::ssize(job.plan().shards)};
  const JobFile compute(folder, submission.command, compute_script(batch, slurm), "sbatch");
  std::optional<JobFile> merge;
  if (slurm.array > 0) merge.emplace(folder, "merge", merge_script(batch, slurm), "sbatch");
  std::vector<JobFile> files{spec_file, compute};
  if (merge) files.push_back(*merge);
  output::check_folder(folder);
  for (const JobFile& file : files) file.check();
  output::check_file(runner::submission_path(output), true);
  if (submission.dry_run) {
    format::print(compute.contents());
    if (merge) format::print("\n# A second job follows once every task has succeeded:\n" + merge->contents());
    return;
  }

  // Every file is written before Slurm hears of the job, so that a full disk cannot leave an array without its merge.
  output::make_folder(folder, submission.output);
  for (const JobFile& file : files) file.save();
  const std::int64_t id = call_sbatch("", compute.path());
  runner::announce(fmt::format("Submitted job {}. Its log goes to {}.job; see 'ranksweep status {}'", id,
                               submission.output, text::shell_word(submission.output)));
  runner::record_submission(output, job.plan().layout.kind, id);
  format::Value merge_id;
  if (merge) {
    merge_id = call_sbatch(fmt::format("--dependency=afterok:{} --kill-on-invalid-dep=yes ", id), merge->path());
    runner::announce(fmt::format("Submitted job {}, which merges once the {} have ended", format::display(merge_id),
                                 text::counted(slurm.array, "task")));
  }
  // Standard output holds only the id of the job that makes the file, for the --dependency of whatever comes next.
  if (submission.format == format::Format::table) return format::print(format::display(merge ? merge_id : id) + "\n");
  format::print(
      runner::render_record({{"job_id", id}, {"merge_job_id", merge_id}, {"folder", folder}}, submission.format));
}

}  // namespace ranksweep::slurm
