// Errors by arithmetic, and fits that must find a constant which the test has planted.
#include <fmt/core.h>

#include "analysis/calibration/accuracy_tables.hpp"
#include "analysis/calibration/nccl_tests.hpp"
#include "helpers.hpp"

namespace ranksweep::calibration {
namespace {

Calibration calibrated(const CalibrationRequest& request) { return calibrate(request, read_inputs(request)); }

class CalibrationTest : public testing::Test {
 protected:
  // Each row gives id, source, tp and step_time_s.
  std::string write_runs(const std::vector<std::string>& rows) const {
    std::string table = "id,source,tp,step_time_s,model,device,gpus,seq_len,global_batch\n";
    for (const std::string& row : rows) table += row + ",gpt3-125m,h100-sxm,4,2048,64\n";
    return folder.write("runs.csv", table);
  }
  std::vector<spec::MeasuredRun> runs_of(const std::vector<std::string>& rows,
                                         const hardware::Profile& own = {}) const {
    std::vector<spec::MeasuredRun> runs = spec::read_measured_runs(write_runs(rows), own);
    check_runs(runs);
    return runs;
  }

  ScratchFolder folder;
};

TEST_F(CalibrationTest, AccuracyIsArithmeticOnTheErrors) {
  const std::vector<spec::MeasuredRun> runs = runs_of({"a,lab,1,2", "b,lab,2,2.5", "c,lab,3,1", "d,paper,1,4"});
  ASSERT_FALSE(runs[2].point);  // 3 does not divide 4 GPUs.
  // The errors are +20%, -10%, none and +5%.
  const std::vector<Prediction> predictions{{2.4, 0, true}, {2.25, 0, true}, {}, {4.2, 0, false}};
  const Validation validation = compare_runs(runs, predictions);
  const Accuracy& lab = validation.sources.at(0);
  EXPECT_NEAR(lab.mean_error, 0.15, 1e-12);
  EXPECT_NEAR(lab.bias, 0.05, 1e-12);
  EXPECT_NEAR(lab.max_error, 0.2, 1e-12);
  EXPECT_EQ(lab.pick_loss, 2.5 / 2 - 1);  // It would pick b, and a is the faster.
  EXPECT_NEAR(validation.all.mean_error, 0.35 / 3, 1e-12);
  EXPECT_NEAR(validation.mean_of_sources, (0.15 + 0.05) / 2, 1e-12);
  EXPECT_EQ(validation.all.unmodelled, 1);
  EXPECT_EQ(validation.all.wrongly_out_of_memory, 1);
  EXPECT_SAYS(render_validation(runs, predictions, format::Format::table), "+20.0%");
  EXPECT_SAYS(render_validation(runs, predictions, format::Format::json), "\"pick_loss\": 0.25");
}

TEST_F(CalibrationTest, AFitFindsAPlantedConstantDespiteAnOutlier) {
  const auto fitted_to = [&](double efficiency) {
    const parallel::Point point = *runs_of({"a,lab,1,1"})[0].point;
    std::vector<Observation> observations;
    for (int work = 1; work <= 20; ++work) {
      const auto predict = [work](const parallel::Point& at) {
        return work / at.cluster.pools[0].device.profile.gemm_efficiency;
      };
      observations.push_back({point, predict, work / efficiency * (work == 7 ? 3 : 1)});
    }
    return fit_constants(observations, FitScope::device).profile.devices.at("h100-sxm");
  };
  const hardware::Profile::Values found = fitted_to(0.7);
  EXPECT_EQ(found.size(), 1U);  // No other constant bears on these.
  EXPECT_NEAR(found.at("gemm_efficiency"), 0.7, 0.007);
  EXPECT_NEAR(fitted_to(1.2).at("gemm_efficiency"), 1.05, 1e-3);  // its upper bound
}

TEST_F(CalibrationTest, RunsThatAreATenthSlowerGiveAProfileThatPredictsThem) {
  const std::vector<Prediction> usual = predict_runs(runs_of({"a,lab,1,1", "b,lab,2,1"}));
  const std::vector<std::string> slower{fmt::format("a,lab,1,{}", 1.1 * usual[0].step_time),
                                        fmt::format("b,lab,2,{}", 1.1 * usual[1].step_time)};
  const Calibration calibration = calibrated({.inputs = {write_runs(slower)}});
  EXPECT_NEAR(compare_runs(calibration.runs, calibration.before).all.bias, 1 / 1.1 - 1, 1e-9);
  const std::vector<spec::MeasuredRun> again = runs_of(slower, calibration.profile);
  EXPECT_LT(compare_runs(again, predict_runs(again)).all.max_error, 0.01);
  EXPECT_EQ(calibration.held_out.size(), 2U);
  EXPECT_SAYS(render_calibration(calibration, format::Format::table), "9.1%");
}

TEST_F(CalibrationTest, ALargeGemmPinsTheShareOfThePeak) {
  std::string table = "device,m,n,k,dtype,time_us\n";
  for (int k = 16384; k <= 32768; k += 2048)
    table += fmt::format("h100-sxm,16384,16384,{},bf16,{}\n", k, 2.0 * 16384 * 16384 * k / (0.7 * 989.5e6));
  const Calibration calibration = calibrated({.inputs = {folder.write("gemms.csv", table)}});
  EXPECT_EQ(calibration.timings, 9);
  EXPECT_NEAR(calibration.profile.devices.at("h100-sxm").at("gemm_efficiency"), 0.7, 0.02);
}

TEST_F(CalibrationTest, LongAttentionPinsItsShareOfThePeak) {
  std::string table = "device,dtype,causal,heads,head_dim,seq_len,forward_us,backward_us\n";
  for (int tokens = 65536; tokens <= 131072; tokens += 8192) {
    const double forward = 4.0 * 32 * 128 * tokens * tokens / 2 / (0.5 * 989.5e6);
    table += fmt::format("h100-sxm,bf16,true,32,128,{},{},{}\n", tokens, forward, 2.5 * forward / 0.8);
  }
  const Calibration calibration = calibrated({.inputs = {folder.write("attention.csv", table)}});
  EXPECT_EQ(calibration.timings, 2 * 9);
  EXPECT_NEAR(calibration.profile.devices.at("h100-sxm").at("attention_efficiency"), 0.5, 0.02);
  EXPECT_NEAR(calibration.profile.devices.at("h100-sxm").at("attention_backward_share"), 0.8, 0.02);
}

TEST_F(CalibrationTest, ADispatchAcrossNodesPinsItsShareOfTheNetwork) {
  // Every expert is chosen, so each token crosses to the other node once, at 16 GB/s.
  std::string table = "device,dispatcher,gpus,sms,hidden,experts,top_k,tokens_per_gpu,time_us\n";
  for (int tokens = 65536; tokens <= 131072; tokens += 8192)
    table += fmt::format("h100-sxm,deepep,16,64,8192,16,16,{},{}\n", tokens, 2.0 * 8192 * tokens / 16e3);
  const Calibration calibration = calibrated({.inputs = {folder.write("dispatch.csv", table)}});
  EXPECT_GT(calibration.timing_error_before, 0.1);
  EXPECT_LT(calibration.timing_error_after, 0.02);
  const std::string other =
      folder.write("other.csv", "device,dispatcher,gpus,sms,tokens_per_gpu,time_us\nh100-sxm,alltoall,8,8,8,8\n");
  EXPECT_SAYS(input_error_of([&] { calibrated({.inputs = {other}}); }), "deepep or hybridep");
}

constexpr const char* kNcclOutput = R"(
#  Rank  0 Group  0 Pid 1 on one device  0 [0x18] NVIDIA H100 80GB HBM3
#  Rank  1 Group  0 Pid 2 on two device  0 [0x18] NVIDIA H100 80GB HBM3
#                                  out-of-place
#       size      count   type  redop  root    time  algbw  busbw #wrong
  4000000000 1000000000  float    sum    -1  100000  40.00  40.00      0
)";

TEST_F(CalibrationTest, ReadsNcclTests) {
  const std::vector<Observation> timings = read_nccl_tests(kNcclOutput, "all_reduce_perf.log", {});
  ASSERT_EQ(timings.size(), 1U);
  EXPECT_DOUBLE_EQ(timings[0].measured, 0.1);
  // Each of two nodes sends 2 (2 - 1) / 2 of the 4 GB, at a share of 400 Gb/s.
  const double efficiency = timings[0].point.cluster.pools[0].device.profile.network_efficiency;
  EXPECT_NEAR(timings[0].predict(timings[0].point), 4e9 / (50e9 * efficiency), 0.002);
  EXPECT_SAYS(input_error_of([] { read_nccl_tests(kNcclOutput, "out.log", {}); }), "add --collective");
}

TEST_F(CalibrationTest, RefusesTimesThatNoConstantsExplain) {
  const std::string path = folder.write("ms.csv", "device,op,gpus,bytes,time_us\nh100-sxm,all_reduce,8,1e9,4\n");
  EXPECT_SAYS(input_error_of([&] { calibrated({.inputs = {path}}); }), "no constants within their bounds");
}

}  // namespace
}  // namespace ranksweep::calibration
