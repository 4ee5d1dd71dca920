#include <fmt/core.h>

#include <memory>

#include "analysis/calibration/accuracy_tables.hpp"
#include "cli/command.hpp"
#include "io/output/output.hpp"
#include "io/output/streams.hpp"
#include "io/spec/profile_file.hpp"
#include "io/spec/spec.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep {
namespace {

// The spec reader parses the cluster, and wants a job to go with it.
hardware::Pool pool_of_cluster_flag(const std::string& cluster) {
  const search::Sweep sweep =
      spec::load_spec({.model = "llama-3-8b", .cluster = cluster, .seq_len = "1", .global_batch = "1"}).sweep;
  if (sweep.clusters.size() > 1 || sweep.clusters[0].is_mixed())
    throw text::InputError("--cluster: timings are of one pool, as in '16 x h100-sxm'");
  return sweep.clusters[0].pools[0];
}

cli::Action define_calibrate(cli::Command& command) {
  struct Options {
    calibration::CalibrationRequest request;
    std::string output;
    std::string profile;
    std::string cluster;
    bool force = false;
    bool quick = false;
    format::Format format = format::Format::table;
  };
  const auto options = std::make_shared<Options>();
  command.list("INPUT", options->request.inputs,
               "Tables of runs, nccl-tests output, or tables of GEMM or collective timings", cli::Need::required);
  command.option("-o,--output", options->output, "The profile to write, for --profile", cli::Need::required);
  command.flag("--force", options->force, "Replace the output if it exists");
  command.option("--profile", options->profile, "An earlier profile to start from");
  command.option("--cluster", options->cluster,
                 "Where the timings were made, if not on the named device's usual network");
  command.choice("--collective", options->request.hints.collective,
                 {"all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "sendrecv"},
                 "The test that was run, for nccl-tests output that does not say");
  command.flag("--fresh", options->request.fresh, "Ignore the built-in profile, and fit by architecture");
  command.flag("--no-cross-validation", options->quick, "Skip the fits that measure the error on unseen runs");
  command.format(options->format);
  command.example("ranksweep calibrate my-runs.csv all_reduce_perf.log -o my-cluster.yaml");
  return [options] {
    calibration::CalibrationRequest request = options->request;
    request.cross_validate = !options->quick;
    if (!options->profile.empty()) request.start = spec::read_profile(options->profile);
    if (!options->cluster.empty()) request.hints.pool = pool_of_cluster_flag(options->cluster);
    calibration::Measurements measurements = calibration::read_inputs(request);
    output::Output output(options->output, options->force);
    const calibration::Calibration calibration = calibration::calibrate(request, std::move(measurements));
    output.write(spec::profile_text(calibration.profile));
    format::print(calibration::render_calibration(calibration, options->format));
    output::announce(
        fmt::format("Wrote {0}. Use it with --profile {0}", text::printable(text::shell_word(options->output))));
  };
}

const cli::CommandRegistration kCalibrate(65, "calibrate", "Fit a profile to measured runs and timings",
                                          define_calibrate);

}  // namespace
}  // namespace ranksweep
