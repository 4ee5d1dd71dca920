#include <algorithm>
#include <cmath>

#include "core/layers/parameters.hpp"
#include "io/spec/catalogue.hpp"
#include "io/spec/import/measured_runs.hpp"
#include "io/spec/profile_file.hpp"
#include "io/spec/spec_helpers.hpp"
#include "io/spec/stored_point.hpp"
#include "io/spec/units.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

using Words = std::vector<std::string>;

template <typename Entry>
Words entry_names(const std::vector<Entry>& entries) {
  Words names(entries.size());
  std::ranges::transform(entries, names.begin(), &Entry::name);
  return names;
}

TEST(Units, MeanWhatTheySay) {
  for (const char* text : {"400 Gb/s", "400Gbps", "400 gbps", "400 Gbit/s", "50 GB/s", "50GBps", "0.4 Tb/s"}) {
    EXPECT_EQ(parse_quantity(text, Measure::bit_rate), 400e9 / 8) << text;
  }
  for (const char* text : {"400", "400 gb/s", "400 GBPS", "400 GB", "fast", "inf Gb/s", "1e999 Gb/s"}) {
    EXPECT_FALSE(parse_quantity(text, Measure::bit_rate)) << text;
  }
  EXPECT_EQ(parse_quantity("80 GiB", Measure::bytes), 80.0 * 1024 * 1024 * 1024);
  EXPECT_EQ(parse_quantity("80GB", Measure::bytes), 80e9);
  EXPECT_EQ(parse_quantity("1.5 PFLOPS", Measure::flop_rate), 1.5e15);
  EXPECT_EQ(parse_quantity("90 min", Measure::seconds), 5400);
  EXPECT_EQ(parse_quantity("1.1B", Measure::count), 1'100'000'000);
  EXPECT_EQ(parse_quantity("8_192", Measure::whole), 8192);
  EXPECT_EQ(parse_quantity("1e3", Measure::whole), 1000);
  EXPECT_EQ(parse_quantity("2%", Measure::fraction), 0.02);
  EXPECT_FALSE(parse_quantity("2.5", Measure::whole));
}

TEST(Spec, AxesAndRangesMultiply) {
  const search::Sweep sweep =
      small_spec({"training.seq_len={from: 1024, to: 9000, times: 2}", "training.dtype=bf16,FP16",
                  "layout.tp={from: 2, to: 8, step: 3}", "layout.pp=1,2,2", "layout.vpp=auto"})
          .sweep;
  ASSERT_EQ(sweep.trainings.size(), 4 * 2);
  EXPECT_EQ(sweep.trainings.back().seq_len, 8192);
  EXPECT_EQ(sweep.trainings[0].grad_dtype, hardware::Dtype::fp32);
  EXPECT_EQ(sweep.trainings[1].grad_dtype, hardware::Dtype::fp16);
  EXPECT_EQ(sweep.layout["tp"].values, (KeyValues{{2}, {5}, {8}}));
  EXPECT_EQ(sweep.layout["pp"].values, (KeyValues{{1}, {2}}));
  EXPECT_TRUE(sweep.layout["vpp"].automatic);
  EXPECT_FALSE(sweep.layout["cp"].automatic);
  EXPECT_EQ(small_spec({"trace.jitter={from: 0.1, to: 0.3, step: 0.1}"}).trace.jitter, (std::vector{0.1, 0.2, 0.3}));
}

TEST(Spec, SettingsNarrowAuto) {
  for (const Spec& spec :
       {small_spec({"layout.tp=2"}, "layout: auto"),
        load_spec_text(kSmallSpec, "s", {.settings = {"layout.tp=2"}, .layout_defaults_to_auto = true})}) {
    EXPECT_FALSE(spec.sweep.layout["tp"].automatic);
    EXPECT_EQ(spec.sweep.layout["tp"].values, KeyValues(1, {2}));
    EXPECT_TRUE(spec.sweep.layout["recompute"].automatic);
  }
}

TEST(Spec, SettingsReachIntoShortForms) {
  const char* mixed = "cluster=8 x a100-sxm-80gb + 8xH100-SXM";
  const auto pools = [&](const char* setting) { return small_spec({mixed, setting}).sweep.clusters.front().pools; };
  EXPECT_EQ(pools("cluster.price=2.5")[1].price, 2.5);
  EXPECT_EQ(pools("cluster.pools[1].price=3")[1].price, 3);
  EXPECT_TRUE(std::isnan(pools("cluster.pools.1.price=3")[0].price));
  EXPECT_EQ(pools("devices.a100-sxm-80gb.price=1.5")[0].price, 1.5);
  EXPECT_EQ(pools("cluster.device.memory=100 GiB")[1].device.usable_memory, std::floor(100 * kGiB * 79.2 / 80));
  EXPECT_EQ(
      entry_names(small_spec({mixed, "cluster.gpus=4", "cluster.network=100Gb/s,400Gb/s"}).sweep.clusters),
      (Words{"4 x a100-sxm-80gb + 4 x h100-sxm network=100Gb/s", "4 x a100-sxm-80gb + 4 x h100-sxm network=400Gb/s"}));
  EXPECT_EQ(small_spec({"layout.split.layers=15,17"}).sweep.layout["split"].values[0].items, (std::vector{15, 17}));
  EXPECT_EQ(small_spec({"keep.best=3"}, "keep: all").sweep.keep_best, 3);
  EXPECT_EQ(small_spec({"trace.ranks=64,0-7,3,8"}).trace.ranks, (std::vector<RankRange>{{0, 8}, {64, 64}}));
}

TEST(Spec, NoKeyIsIgnoredInSilence) {
  EXPECT_SAYS(warnings_of([] { small_spec({"cluster={pools: 8 x h200, gpus: 64}"}); }), "gpus: every pool has its own");
  EXPECT_SAYS(warnings_of([] { small_spec({"training.seq_len=8,192"}); }), "two values, 8 and 192");
  EXPECT_SAYS(warnings_of([] { small_spec({"cluster.device.memory=80 GB"}); }), "is 74.5 GiB");
}

TEST(Spec, NoBreakSpacesAreSpaces) {
  const Spec spec = small_spec({"cluster=8\u00a0x\u00a0h200"}, "keep:\u00a0{best: 2}");
  EXPECT_EQ(spec.sweep.clusters[0].name, "8 x h200");
  EXPECT_EQ(spec.sweep.keep_best, 2);
}

TEST(Spec, ABaseKeepsItsOwnSizesAndDerivesTheRest) {
  const model::Model model = small_spec({"model.hidden=8192"}).sweep.models.front();
  EXPECT_EQ(model.name, "llama-3-8b hidden=8192");
  EXPECT_EQ(model.head_dim, 8192 / 32);
  EXPECT_EQ(model.ffn, 14336);
  EXPECT_EQ(model.kv_heads, 8);
  const hardware::Device device = small_spec({"cluster.device.compute=1979 TFLOP/s"}).sweep.clusters[0].pools[0].device;
  EXPECT_EQ(device.peak_for(hardware::Dtype::fp8), 2 * 1979e12);
  EXPECT_EQ(device.profile, small_spec({}).sweep.clusters[0].pools[0].device.profile);
}

TEST(Spec, ParametersGiveAShapeButDoNotOverrideOne) {
  for (const double size : {1e9, 7e9, 70e9, 1e12}) {
    const model::Model model = small_spec({"model={parameters: " + std::to_string(size) + "}"}).sweep.models.front();
    EXPECT_NEAR(layers::count_parameters(model, 2048) / size, 1, 0.1);
  }
  EXPECT_SAYS(warnings_of([] { EXPECT_EQ(small_spec({"model.parameters=70B"}).sweep.models[0].layers, 32); }),
              "has 8.03B parameters, not 70.0B; the shape wins");
  EXPECT_EQ(warnings_of([] { small_spec({"model.parameters=8B"}); }), "");
}

TEST(Spec, NamesTellEntriesApart) {
  EXPECT_EQ(entry_names(small_spec({"model={layers: 32, hidden: 4096, heads: [32, 64]}"}).sweep.models),
            (Words{"gpt-6.66B heads=32", "gpt-6.66B heads=64"}));
  EXPECT_EQ(entry_names(small_spec({"model=llama-3-8b,LLAMA3_8B,{parameters: 7B}"}).sweep.models),
            (Words{"llama-3-8b", "gpt-7B"}));
  EXPECT_EQ(entry_names(small_spec({"cluster.device={name: mine, base: h200, link: [1 GB/s, 2 GB/s]}"}).sweep.clusters),
            (Words{"16 x mine link=1GB/s", "16 x mine link=2GB/s"}));
}

TEST(Spec, TheResolvedTextLoadsAsTheSameSpec) {
  const Spec spec = load_spec_text(R"(
model: [deepseek-v3, {parameters: [7B, 13B]}, {name: "it's: #1, {odd}", layers: 4, hidden: 100, heads: 3}]
devices:
  odd "one": {memory: 33.3 GiB, memory_bandwidth: 1.234567891 TB/s, compute: 100 TFLOP/s, link: 7 GiB/s, network: 9 Gb/s}
cluster:
  - {pools: [8 x odd "one", {device: {base: mi300x, memory: [96 GiB, 1 TiB]}, gpus: 8, price: 0.1}], pool_link: 1 Gbps}
  - 72 x gb200
training: {seq_len: [2048, 4096], global_batch: 64, dtype: [bf16, fp16], tokens: 1.5T, failure_rate: 0.003/day}
layout: {tp: auto, rank_order: [tp-pp-dp, default], split: [even, {layers: [1, 3]}]}
keep: {best: 2}
trace: {jitter: [1%, 7%], stragglers: [{rank: 1, slowdown: 1.3}], slow_links: [{node: 0, slowdown: 2}], ranks: 0-3}
profile: {devices: {cdna3: {gemm_efficiency: 0.5123456789012345}}}
)",
                                   "spec.yaml");
  const Spec again = load_spec_text(spec.resolved_text, "stored");
  EXPECT_EQ(again.resolved_text, spec.resolved_text);
  EXPECT_EQ(again.sweep.models, spec.sweep.models);
  EXPECT_EQ(again.trace, spec.trace);
  ASSERT_EQ(again.sweep.setting_count(), 4 * 3 * 4);
  const std::vector<hardware::Pool>& pools = again.sweep.clusters[1].pools;
  EXPECT_EQ(pools[0].device.memory_bandwidth, 1.234567891 * 1e12);
  EXPECT_EQ(pools[0].device.link, 7 * kGiB);
  EXPECT_EQ(pools[1].device.memory, 1024 * kGiB);
  EXPECT_EQ(pools[1].device.profile.gemm_efficiency, 0.5123456789012345);
  EXPECT_EQ(again.sweep.clusters[2].pools[0].domain_size(), 72);
  EXPECT_DOUBLE_EQ(again.sweep.trainings[3].gpu_mtbf, kDay / 0.003);
  EXPECT_EQ(again.sweep.trainings[3].grad_dtype, hardware::Dtype::fp16);
}

TEST(Spec, ErrorsSayWhereWhatAndWhatWouldWork) {
  for (const auto& [text, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"layout:\n  tp: 2\n  recompte: full",
            "spec.yaml:6: layout: unknown key 'recompte'; did you mean 'recompute'"},
           {"layout: {recompute: ful}", "spec.yaml:4: recompute: 'ful' is not known; did you mean 'full'"},
           {"layout: {tp: two}", "spec.yaml:4: tp: 'two' is not a whole number"},
           {"layout: {tp: 0}", "'0' is out of range; give 1 to"},
           {"layout: {tp: 4e9}", "out of range"},
           {"layout: {tp: []}", "the list is empty"},
           {"layout: {tp: 2, TP: 4}", "given twice"},
           {"layout: {tp:2}", "put a space after the colon"},
           {"layout: {tp: {from: 8, to: 2}}", "'to' is below 'from'"},
           {"layout: {tp: {from: 1, to: 8, times: 1}}", "give more than 1"},
           {"layout: {tp: {from: 1, to: 1000000}}", "more than 100,000"},
           {"layout: {split: [16, 16]}", "write {layers:"},
           {"tp: 8", "belongs under 'layout'"},
           {"keep: best", "expected 'all' or {best: 10}"},
           {"trace: {jitter: 2}", "or a percentage"},
           {"trace: {slow_links: [{slowdown: 2}]}", "either 'node' or 'rank'"},
           {"devices: {mine: {memory: 1 GiB}}", "'memory_bandwidth' is missing"},
           {"layout: {tp: [1, 2}", "spec.yaml:4: this is not valid YAML"},
           {"---\nlayout: auto", "a second YAML document"},
           {"layout: &a {tp: *a}", "inside its own anchor"}}) {
    EXPECT_SAYS(input_error_of([more = text] { small_spec({}, more); }), message);
  }
  for (const auto& [setting, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"cluster=8 x h100-smx", "unknown device 'h100-smx'; did you mean 'h100-sxm'"},
           {"cluster=h100-sxm", "the number of GPUs is missing"},
           {"cluster.network=400", "--set cluster.network=400: network: '400' needs a unit; write it as in '400 Gb/s'"},
           {"cluster.pools.1.price=2", "has no entry 1"},
           {"model=llama-3-7b", "did you mean 'llama-"},
           {"model=70B", "write {parameters: 70B}"},
           {"model={name: llama-3-8b, layers: 4}", "write 'base: llama-3-8b'"},
           {"model.top_k=2", "no effect without 'experts'"},
           {"model={layers: 4096, hidden: 131072, heads: 1024, experts: 4096, gated_mlp: true}", "more than"},
           {"training.seq_len=8k", "could mean 8000 or 8192"},
           {"training.seq_len=4,096", "a number with a comma"},
           {"layout.tp", "expected KEY=VALUE"}}) {
    EXPECT_SAYS(input_error_of([one = setting] { small_spec({one}); }), message);
  }
}

TEST(Spec, NestingAndAliasesAreLimited) {
  EXPECT_SAYS(input_error_of([] { small_spec({}, "layout: " + std::string(100, '[') + std::string(100, ']')); }),
              "nest more than");
  std::string doubling = "a0: &a0 [1, 1]\n";
  for (int level = 1; level < 30; ++level) {
    const std::string below = "*a" + std::to_string(level - 1);
    doubling += text::joined(
        {"a" + std::to_string(level) + ": &a" + std::to_string(level), "[", below, ",", below, "]\n"}, " ");
  }
  EXPECT_SAYS(input_error_of([&] { small_spec({}, doubling); }), "expand to too many values");
}

TEST(Catalogue, EveryNameFindsItsOwnEntry) {
  for (const CatalogueDevice& entry : catalogue_devices()) {
    EXPECT_EQ(find_device(entry.pool.device.name), &entry);
    EXPECT_EQ(find_device(entry.title), &entry);
  }
  for (const CatalogueModel& entry : catalogue_models()) EXPECT_EQ(find_model(entry.model.name), &entry);
  EXPECT_EQ(warnings_of([] { small_spec({"profile=src/io/spec/catalogue/profile.yaml"}); }), "");
}

TEST(ProfileFile, ReadsBackExactlyAndOverridesTheBuiltInOne) {
  const hardware::Constant<hardware::DeviceProfile>& constant = hardware::device_constants().front();
  const double value = (2 * constant.least + constant.most) / 3;
  const hardware::Profile profile{
      {{"hopper", {{std::string(constant.name), value}}}, {"b200", {}}},
      {{hardware::Stack::pytorch_fsdp,
        {{std::string(hardware::stack_constants()[0].name), hardware::stack_constants()[0].most}}}},
      {{"h100-sxm", hardware::Stack::megatron_core, {12, 0.1 / 3}}}};
  const ScratchFile file("profile.yaml", profile_text(profile));
  EXPECT_EQ(read_profile(file.path).devices, profile.devices);
  EXPECT_EQ(read_profile(file.path).stacks, profile.stacks);
  const hardware::Device device =
      load_spec_text(kSmallSpec, "s", {.profile = file.path}).sweep.clusters[0].pools[0].device;
  EXPECT_EQ(device.profile.*constant.member, value);
  EXPECT_EQ(device.evidence[index_of(hardware::Stack::megatron_core)], (hardware::Evidence{12, 0.1 / 3}));
  const std::string too_much = "profile.devices.hopper." + std::string(constant.name) + "=1e9";
  EXPECT_SAYS(input_error_of([&] { small_spec({too_much}); }), "'1e9' is out of range");
  EXPECT_SAYS(warnings_of([] { small_spec({"profile.devices.hoper={}"}); }), "the nearest is 'hopper'");
}

TEST(MeasuredRuns, ABadRowLeavesTheOthers) {
  const ScratchFile file("runs.csv",
                         "ID;Model;layers;hidden;heads;device;gpus;Network Gbit per GPU;seq_len;global_batch;tp;"
                         "recompute;step_time_s;colour\n"
                         "007;mine;4;512;8;H100-SXM;16;12,5;1024;64;2;full;1,5;red\n"
                         "b;llama-3-8b;;;;h200;8;;4096;64;;none;;\n"
                         "c;llama-3-8b;;;;tpu;8;;4096;64;;;2;\n");
  std::vector<MeasuredRun> runs;
  EXPECT_SAYS(warnings_of([&] { runs = read_measured_runs(file.path); }), "the column 'colour' is not used");
  ASSERT_EQ(runs.size(), 3);
  ASSERT_TRUE(runs[0].point && runs[1].point) << runs[0].problem << runs[1].problem;
  EXPECT_EQ(runs[0].id, "007");
  EXPECT_EQ(runs[0].step_time, 1.5);
  EXPECT_EQ(runs[0].point->cluster.pools[0].network, 12.5e9 / 8);
  EXPECT_EQ(runs[0].point->layout.recompute, parallel::Recompute::full);
  EXPECT_EQ(runs[1].point->model.ffn, 14336);
  EXPECT_TRUE(std::isnan(runs[1].step_time));
  EXPECT_EQ(runs[2].id, "c");
  EXPECT_SAYS(runs[2].problem, "runs.csv:4: device: unknown device 'tpu'");
}

TEST(MeasuredRuns, EveryPublishedRunHasAPoint) {
  const std::string path = "../shared/measured/runs.csv";
  if (!std::ifstream(path)) GTEST_SKIP() << "the measurements in ../shared are absent";
  std::vector<MeasuredRun> runs;
  const std::string warnings = warnings_of([&] { runs = read_measured_runs(path); });
  EXPECT_SAYS(warnings, "no software_date is given");
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1) << warnings;
  EXPECT_GE(runs.size(), 492);
  for (const MeasuredRun& run : runs) EXPECT_TRUE(run.point && run.step_time > 0) << run.id << ": " << run.problem;
}

class StoredPoint : public testing::Test {
 protected:
  search::ChosenPoint point_in(const search::Sweep& sweep) const {
    const CellText cell = [&](std::string_view column) {
      return row_.contains(column) ? std::optional(row_.at(column)) : std::nullopt;
    };
    return stored_point(sweep, cell, "old.h5");
  }

  std::map<std::string_view, std::string> row_{{"setting", "0"}, {"point", "12345"}, {"pp", "2"}, {"dp", "8"}};
};

TEST_F(StoredPoint, TakesTheSettingAndTheLayoutFromTheRow) {
  const search::Sweep sweep = small_spec({"training.seq_len=1024,2048", "layout.split.layers=15,17"}).sweep;
  row_["setting"] = "1", row_["split"] = "15,17", row_["schedule"] = "gpipe";
  const search::ChosenPoint point = point_in(sweep);
  EXPECT_EQ(sweep.setting(point.setting).training->seq_len, 2048);
  EXPECT_EQ(point.layout.schedule, schedules::Schedule::gpipe);
  EXPECT_EQ(point.layout.split.layers, (std::vector{15, 17}));
  row_["dp"] = "4";
  EXPECT_SAYS(input_error_of([&] { point_in(sweep); }), "does not suit the file's spec");
}

TEST_F(StoredPoint, GivesAMissingColumnTheSpecsValueOrTheDefault) {
  EXPECT_EQ(point_in(small_spec({"layout.zero=1"}).sweep).layout.zero, 1);
  EXPECT_EQ(point_in(small_spec({"layout.zero=auto"}).sweep).layout.zero, 0);
  EXPECT_SAYS(input_error_of([&] { point_in(small_spec({"layout.zero=0,1"}).sweep); }), "'zero' several values");
}

}  // namespace
}  // namespace ranksweep::spec
