#include "jobs/slurm/batch_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::slurm {
namespace {

// Slurm signals a job a quarter of its time limit before the end, and at most this long before.
constexpr std::int64_t kLongestWarningSeconds = 120;

constexpr std::string_view kSupervise = R"(
# Slurm warns this shell before the time limit. It passes the signal on, and the program saves its work and exits 75.
trap 'warned=1 interrupted=1; kill -USR1 "$child" 2>/dev/null' USR1
supervise() {
  status=75
  ((warned)) && return
  "$@" &
  child=$!
  until interrupted=0; wait "$child"; status=$?; ((!interrupted)); do :; done
  # A launcher that is signalled while it starts has statuses of its own.
  ((warned && status != 0)) && status=75
}
)";

constexpr std::string_view kRequeue = R"(
job=${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}${{SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}}
# A job that is being cancelled no longer shows as running.
if ((status == 75)) && [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
  if ((${{SLURM_RESTART_COUNT:-0}} < {0})); then
    scontrol requeue "$job"
  else
    echo 'The limit of {0} requeues is reached. The work is saved: submit the job again to go on.' >&2
  fi
fi
exit "$status"
)";

// Parses Slurm's forms of a time limit: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. 0 means no limit.
std::int64_t limit_in_seconds(const std::string& time) {
  if (time.empty() || text::lower_case(time) == "unlimited" || text::lower_case(time) == "infinite") return 0;
  const std::size_t dash = time.find('-');
  const bool has_days = dash != std::string::npos;
  std::vector<std::string> fields = text::split(has_days ? time.substr(dash + 1) : time, ':');
  const std::size_t clock_fields = fields.size();
  if (has_days) fields.insert(fields.begin(), time.substr(0, dash));
  const auto is_number = [](const std::string& field) {
    return !field.empty() && field.size() < 8 && field.find_first_not_of("0123456789") == std::string::npos;
  };
  if (clock_fields > 3 || !std::all_of(fields.begin(), fields.end(), is_number)) {
    throw text::InputError(fmt::format("--time: '{}' will not do; give minutes, H:MM:SS or D-HH:MM:SS", time));
  }
  // The first field is days if there is a dash, hours in H:M:S, and otherwise minutes.
  constexpr std::array<std::int64_t, 4> kUnitSeconds{86400, 3600, 60, 1};
  const std::size_t first_clock_unit = clock_fields == 3 ? 1 : 2;
  const std::size_t first_unit = has_days ? 0 : first_clock_unit;
  std::int64_t seconds = 0;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    seconds += std::stoll(fields[field]) * kUnitSeconds.at(first_unit + field);
  }
  return seconds;
}

bool has_control_character(std::string_view text) {
  return std::any_of(text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; });
}

// sbatch splits a directive at spaces, and reads quotes, backslashes and '#'.
std::string directive_word(std::string_view text) {
  if (text.find_first_of(" \"'\\#") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

std::string directive(std::string_view name, std::string_view value) {
  if (has_control_character(value))
    throw text::InputError(fmt::format("--{}: '{}' is not one line", name, text::printable(value)));
  return value.empty() ? "" : fmt::format("#SBATCH --{}={}\n", name, directive_word(value));
}

std::string directive(std::string_view name, std::int64_t count) {
  return count == 0 ? "" : directive(name, std::to_string(count));
}

std::string extra_directive(const std::string& option) {
  if (!option.starts_with('-') || has_control_character(option)) {
    throw text::InputError(fmt::format("--sbatch: '{}' is not an sbatch option; write one such as --sbatch=--qos=long",
                                       text::printable(option)));
  }
  // One --name=value is quoted for the user; anything else is left for sbatch to split.
  const std::size_t end = option.find_first_of("= ");
  const bool is_one = option.starts_with("--") && end != std::string::npos && option[end] == '=' &&
                      end + 1 < option.size() && option.find(" -") == std::string::npos;
  return is_one ? directive(option.substr(2, end - 2), option.substr(end + 1)) : "#SBATCH " + option + "\n";
}

// Slurm cannot name a log under a path with a backslash, and then keeps its default place.
std::string log_directive(const std::string& folder, std::string_view name) {
  if (folder.find('\\') != std::string::npos || has_control_character(folder)) return "";
  return directive("output", fmt::format("{}/{}", text::joined(text::split(folder, '%'), "%%"), name));
}

std::string shared_directives(const SlurmOptions& options) {
  const std::int64_t limit = limit_in_seconds(options.time);
  const std::int64_t warning = std::clamp<std::int64_t>(limit / 4, 1, kLongestWarningSeconds);
  std::string lines = directive("time", options.time) + directive("partition", options.partition) +
                      directive("account", options.account) +
                      directive("signal", fmt::format("B:USR1@{}", limit == 0 ? kLongestWarningSeconds : warning)) +
                      "#SBATCH --requeue\n#SBATCH --open-mode=append\n";
  for (const std::string& option : options.extra) lines += extra_directive(option);
  return lines;
}

std::string launcher_lines(const std::string& program, const SlurmOptions& options) {
  constexpr std::string_view kMpirun = "launcher=(mpirun --bind-to none)\n";
  if (options.launcher == "mpirun") {
    if (!options.mpi.empty()) throw text::InputError("--mpi is an option of srun; leave it out with --launcher mpirun");
    return "\n" + std::string(kMpirun);
  }
  const std::string threads =
      "\n# srun does not inherit --cpus-per-task. Its --wait ends the job when a rank has died.\n"
      "[[ -n $SLURM_CPUS_PER_TASK ]] && export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK\n";
  if (!options.mpi.empty())
    return fmt::format("{}launcher=(srun --mpi={} --wait=30)\n", threads, text::shell_word(options.mpi));
  return fmt::format(R"({}{}# The site's default comes first, and the first plugin that joins the ranks is taken.
for mpi in '' pmix pmi2 cray_shasta; do
  candidate=(srun ${{mpi:+"--mpi=$mpi"}} --wait=30)
  if timeout 120 "${{candidate[@]}}" {} ranks &>/dev/null; then launcher=("${{candidate[@]}}") && break; fi
done
)",
                     threads, options.launcher == "srun" ? "launcher=(srun --wait=30)\n" : kMpirun,
                     text::shell_word(program));
}

// The trap catches a command that fails in the middle of a line, and the test one in a list such as "a && b".
std::string setup_lines(const SlurmOptions& options) {
  if (options.setup.empty()) return "";
  std::string lines =
      "\nsetup_failed() { echo 'A --setup line failed, so the job stops.' >&2 && exit 1; }\ntrap setup_failed ERR\n";
  for (const std::string& line : options.setup) lines += line + "\n(($? == 0)) || setup_failed\n";
  return lines + "trap - ERR\n";
}

std::string job_command(const BatchJob& job) {
  return fmt::format("{} {} {} -o {}{}{}", text::shell_word(job.program), job.command, text::shell_word(job.spec),
                     text::shell_word(job.output), job.force ? " --force" : "",
                     job.shards > 0 ? fmt::format(" --shards {}", job.shards) : "");
}

std::string script_of(const std::string& directives, const std::string& work, const SlurmOptions& options) {
  return fmt::format("#!/bin/bash\n{}{}{}{}{}", directives, setup_lines(options), kSupervise, work,
                     fmt::format(kRequeue, options.max_requeues));
}

}  // namespace

std::string compute_script(const BatchJob& job, const SlurmOptions& options) {
  const bool is_array = options.array > 0;
  const std::string directives = directive("job-name", "ranksweep-" + job.command) +
                                 log_directive(job.log_folder, is_array ? "slurm-%A_%a.out" : "slurm-%j.out") +
                                 directive("array", is_array ? fmt::format("0-{}", options.array - 1) : "") +
                                 directive("nodes", options.nodes) + directive("ntasks", options.tasks) +
                                 directive("cpus-per-task", options.threads) + shared_directives(options);
  const std::string task = is_array ? fmt::format(" --task \"$SLURM_ARRAY_TASK_ID/{}\"", options.array) : "";
  const std::string work = fmt::format("{}supervise \"${{launcher[@]}}\" {}{}\n", launcher_lines(job.program, options),
                                       job_command(job), task);
  return script_of(directives, work, options);
}

std::string merge_script(const BatchJob& job, const SlurmOptions& options) {
  const std::string directives = directive("job-name", "ranksweep-merge") +
                                 log_directive(job.log_folder, "slurm-%j.out") + shared_directives(options) +
                                 directive("nodes", 1) + directive("ntasks", 1) + directive("cpus-per-task", 1);
  const std::string work = fmt::format(
      "\nsupervise {} merge {}{}\n# The merge refuses damaged blocks; this computes them again, and merges.\n"
      "((status == 1)) && supervise {}\n",
      text::shell_word(job.program), text::shell_word(job.output), job.force ? " --force" : "", job_command(job));
  return script_of(directives, work, options);
}

}  // namespace ranksweep::slurm
