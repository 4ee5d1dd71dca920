// The scripts are run by bash, with stand-ins for Slurm's commands. tests/programs runs them on a real Slurm.
#include <sys/wait.h>

#include "helpers.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/status.hpp"
#include "jobs/slurm/submit.hpp"

namespace ranksweep::slurm {
namespace {

class FourBlocks : public runner::Job {
 public:
  const runner::JobPlan& plan() const override { return plan_; }
  std::unique_ptr<runner::Worker> make_worker() const override { return nullptr; }
  double estimate_bytes() const override { return 1000; }
  std::string describe(format::Format /*format*/) const override { return ""; }
  std::string summarise(const std::string& /*path*/, format::Format /*format*/) const override { return ""; }

 private:
  runner::JobPlan plan_{.blocks = 4};
};

class SlurmTest : public testing::Test {
 protected:
  void SetUp() override { setenv("PATH", (folder / "bin:" + path_before).c_str(), 1); }
  void TearDown() override { setenv("PATH", path_before.c_str(), 1); }

  // A command that notes its arguments in calls.txt, each in brackets, and then runs `then`.
  void stand_in(const std::string& name, const std::string& then) const {
    const std::string note = R"({ printf '[%s]' "${0##*/}" "$@"; echo; } >>)" + text::shell_word(folder / "calls.txt");
    std::filesystem::permissions(folder.write("bin/" + name, "#!/bin/sh\n" + note + "\n" + then + "\n"),
                                 std::filesystem::perms::owner_all);
  }
  std::string calls() const { return contents_of(folder / "calls.txt"); }
  int run(const std::string& variables, const std::string& script) const {
    std::filesystem::remove(folder / "calls.txt");
    const int status = std::system((variables + " bash " + text::shell_word(folder.write("job.sh", script))).c_str());
    return WEXITSTATUS(status);
  }

  ScratchFolder folder;
  std::string path_before = std::getenv("PATH");
  BatchJob job{"program", "run", "/my spec.yaml", "/it's $HOME.h5", "/logs/100%"};
};

TEST_F(SlurmTest, TheWarningComesAQuarterOfTheLimitEarlyAndAtMostTwoMinutes) {
  for (const auto& [time, seconds] :
       {std::pair{"4", 60}, {"2:40", 40}, {"0:03:20", 50}, {"0-0:02", 30}, {"1-0", 120}, {"0:02", 1}, {"", 120}}) {
    EXPECT_SAYS(compute_script(job, {.time = time}), "#SBATCH --signal=B:USR1@" + std::to_string(seconds) + "\n");
  }
}

TEST_F(SlurmTest, DirectivesAreQuotedForSbatch) {
  const std::string script = compute_script(job, {.nodes = 2, .array = 3, .extra = {"--comment=a \"b\"", "-C gpu"}});
  EXPECT_SAYS(script, "#SBATCH --output=/logs/100%%/slurm-%A_%a.out\n#SBATCH --array=0-2\n#SBATCH --nodes=2\n");
  EXPECT_SAYS(script, "#SBATCH --comment=\"a \\\"b\\\"\"\n#SBATCH -C gpu\n");
  EXPECT_SAYS(input_error_of([&] { compute_script(job, {.time = "2h"}); }), "--time: '2h' will not do");
  EXPECT_SAYS(input_error_of([&] { compute_script(job, {.account = "a\nb"}); }), "is not one line");
  EXPECT_SAYS(input_error_of([&] { compute_script(job, {.extra = {"qos=long"}}); }), "is not an sbatch option");
}

TEST_F(SlurmTest, AStoppedTaskRequeuesItselfUpToTheLimit) {
  stand_in("mpirun", "exit 75");
  stand_in("squeue", "echo RUNNING");
  stand_in("scontrol", "");
  const std::string script = compute_script(job, {.array = 3, .launcher = "mpirun", .max_requeues = 2});
  EXPECT_EQ(run("SLURM_ARRAY_JOB_ID=40 SLURM_ARRAY_TASK_ID=1 SLURM_RESTART_COUNT=1", script), 75);
  EXPECT_SAYS(calls(), "[program][run][/my spec.yaml][-o][/it's $HOME.h5][--task][1/3]\n");
  EXPECT_SAYS(calls(), "[scontrol][requeue][40_1]\n");
  EXPECT_EQ(run("SLURM_ARRAY_JOB_ID=40 SLURM_ARRAY_TASK_ID=1 SLURM_RESTART_COUNT=2", script), 75);
  EXPECT_EQ(calls().find("scontrol"), std::string::npos);
}

TEST_F(SlurmTest, AFailedMergeComputesAgain) {
  stand_in("program", "[ $1 = run ]");
  EXPECT_EQ(run("SLURM_JOB_ID=41", merge_script(job, {})), 0);
  EXPECT_EQ(calls(), "[program][merge][/it's $HOME.h5]\n[program][run][/my spec.yaml][-o][/it's $HOME.h5]\n");
}

TEST_F(SlurmTest, AnArrayIsFollowedByItsMerge) {
  stand_in("sbatch", "echo 'Welcome to the site'; case $2 in --dependency*) echo 71;; *) echo '70;cluster';; esac");
  const Submission submission{.command = "run", .output = folder / "out.h5", .slurm = {.array = 2}};
  EXPECT_EQ(output_of([&] { submit_job(submission, FourBlocks(), "keep: all\n"); }), "71\n");
  EXPECT_SAYS(calls(), "[--dependency=afterok:70]");
  EXPECT_SAYS(runner::describe_status(submission.output, format::Format::table), "Job 70 has saved no work yet");
  std::string frozen;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder / "out.h5.job")) {
    if (path.extension() == ".yaml") frozen += contents_of(path);
  }
  EXPECT_EQ(frozen, "keep: all\n");
}

TEST_F(SlurmTest, ADryRunSubmitsNothingAndARefusalIsAnError) {
  stand_in("sbatch", "exit 1");
  Submission submission{.command = "run", .output = folder / "out.h5", .dry_run = true};
  EXPECT_SAYS(output_of([&] { submit_job(submission, FourBlocks(), ""); }), "#SBATCH --job-name=ranksweep-run\n");
  EXPECT_EQ(calls(), "");
  submission.dry_run = false;
  EXPECT_THROW(submit_job(submission, FourBlocks(), ""), text::RunError);
}

}  // namespace
}  // namespace ranksweep::slurm
