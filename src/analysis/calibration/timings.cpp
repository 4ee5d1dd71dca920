#include "analysis/calibration/timings.hpp"

#include <fmt/core.h>

#include <iterator>
#include <set>

#include "core/hardware/hardware_keys.hpp"
#include "core/kernels/kernel_timer.hpp"
#include "core/kernels/route.hpp"
#include "core/layers/dispatch.hpp"
#include "io/datasets/device_match.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::calibration {
namespace {

// Training sends little that is smaller, and such messages use other protocols, so they say less.
constexpr double kLeastTypicalBytes = 1 << 20;
constexpr double kSmallMessageWeight = 0.1;
// For each element of a GEMM's input: it is read in 16 bits and written in 8.
constexpr double kCastBytes = 3;

constexpr std::array<std::pair<std::string_view, kernels::Collective>, 7> kTestNames = {
    {{"allreduce", kernels::Collective::all_reduce},
     {"allgather", kernels::Collective::all_gather},
     {"reducescatter", kernels::Collective::reduce_scatter},
     {"alltoall", kernels::Collective::all_to_all},
     {"broadcast", kernels::Collective::broadcast},
     {"sendrecv", kernels::Collective::p2p},
     {"p2p", kernels::Collective::p2p}}};

Observation gemm_timing(const hardware::Pool& pool, hardware::Dtype dtype, kernels::GemmShape shape, bool with_cast,
                        double microseconds) {
  const auto predict = [=](const parallel::Point& fitted) {
    const kernels::KernelTimer timer(fitted.cluster.pools[0].device, fitted.training);
    const double cast = with_cast ? timer.streaming(kCastBytes * shape.batch * shape.m * shape.k, 1, 1).seconds : 0;
    return cast + timer.grouped_gemm(shape, true).seconds;
  };
  parallel::Point point{.cluster = {"", {pool}}};
  point.training.dtype = dtype;
  return {point, predict, microseconds * kMicrosecond, 1, false};
}

Observation attention_timing(const hardware::Pool& pool, const kernels::AttentionShape& shape, bool is_forward,
                             double microseconds) {
  const auto predict = [=](const parallel::Point& fitted) {
    const kernels::AttentionKernels passes =
        kernels::KernelTimer(fitted.cluster.pools[0].device, fitted.training).flash_attention(shape);
    return (is_forward ? passes.forward : passes.backward).seconds;
  };
  return {{.cluster = {"", {pool}}}, predict, microseconds * kMicrosecond, 1, false};
}

struct DispatchTest {
  parallel::Dispatcher dispatcher = parallel::Dispatcher::deepep;
  model::Model model;  // its width and its routing
  int gpus = 0;
  double tokens = 0;  // of a GPU, in 16 bits
  double multiprocessors = 0;
};

Observation dispatch_timing(const hardware::Pool& pool, const DispatchTest& test, double microseconds) {
  const int per_domain = std::min(test.gpus, pool.domain_size());
  const kernels::Fanout fanout = layers::token_fanout(test.model, test.gpus, ceil_div(test.gpus, per_domain));
  const auto predict = [=](const parallel::Point& point) {
    const hardware::Pool& fitted = point.cluster.pools[0];
    return kernels::Route(fitted, {test.gpus, per_domain, per_domain}, 1)
        .dispatch(2 * test.tokens * test.model.hidden, fanout,
                  layers::dispatch_rate(test.dispatcher, test.multiprocessors), fitted.device.profile)
        .seconds;
  };
  return {{.cluster = {"", {pool}}}, predict, microseconds * kMicrosecond, 1, false};
}

// One row of a table of timings.
class TimingRow {
 public:
  TimingRow(const tables::TextTable& table, const tables::TextTableRow& row)
      : where(fmt::format("{}:{}", table.name, row.line)), table_(table), row_(row) {}

  std::string text(std::string_view key) const {
    const std::optional<std::size_t> column = table_.find(key);
    return column ? table_.plain_text(row_, *column) : "";
  }
  double number(std::string_view key, double fallback = 0, double most = 1e15) const {
    const std::optional<std::size_t> column = table_.find(key);
    const double value = (column ? table_.number(row_, *column) : std::nullopt).value_or(fallback);
    if (value <= 0 || value > most)
      throw text::InputError(fmt::format("{}: '{}' needs a number above 0, and at most {}", where, key, most));
    return value;
  }
  int count(std::string_view key, double fallback = 0, double most = hardware::kMostGpus) const {
    return std::max(1, static_cast<int>(number(key, fallback, most)));
  }

  std::string where;

 private:
  const tables::TextTable& table_;
  const tables::TextTableRow& row_;
};

Observation read_collective(const TimingRow& row, const hardware::Pool& pool) {
  const std::optional<kernels::Collective> collective = collective_in(row.text("op"));
  const int gpus = row.count("gpus");
  if (!collective || gpus < 2) {
    throw text::InputError(
        fmt::format("{}: 'op' must be all_reduce, all_gather, reduce_scatter, alltoall, broadcast or sendrecv, on "
                    "2 GPUs or more",
                    row.where));
  }
  return collective_timing(pool, *collective, gpus, row.count("nodes", 1, gpus), row.number("bytes"),
                           row.number("time_us"));
}

Observation read_gemm(const TimingRow& row, const hardware::Pool& pool) {
  const std::optional<hardware::Dtype> dtype = enum_named<hardware::Dtype>(text::lower_case(row.text("dtype")));
  if (!dtype || pool.device.peak_for(*dtype) <= 0) {
    throw text::InputError(fmt::format("{}: 'dtype' must be one of fp32, bf16, fp16, fp8, int8 and fp4 that {} has",
                                       row.where, pool.device.name));
  }
  const std::optional<bool> with_cast =
      row.text("with_cast").empty() ? false : tables::parse_flag(row.text("with_cast"));
  if (!with_cast) throw text::InputError(fmt::format("{}: 'with_cast' must be true or false", row.where));
  return gemm_timing(pool, *dtype, {row.number("m"), row.number("n"), row.number("k"), row.number("batch", 1)},
                     *with_cast, row.number("time_us"));
}

Observation read_dispatch(const TimingRow& row, const hardware::Pool& pool) {
  const auto dispatcher = enum_named<parallel::Dispatcher>(text::lower_case(row.text("dispatcher")));
  DispatchTest test{
      .gpus = row.count("gpus"), .tokens = row.number("tokens_per_gpu"), .multiprocessors = row.number("sms")};
  if (!dispatcher || !parallel::sends_tokens_once(*dispatcher) || test.gpus < 2)
    throw text::InputError(fmt::format("{}: 'dispatcher' must be deepep or hybridep, on 2 GPUs or more", row.where));
  test.dispatcher = *dispatcher;
  test.model.hidden = row.count("hidden");
  test.model.experts = row.count("experts");
  test.model.top_k = row.count("top_k", 0, test.model.experts);
  return dispatch_timing(pool, test, row.number("time_us"));
}

void read_attention(const TimingRow& row, const hardware::Pool& pool, std::vector<Observation>& observations) {
  const std::optional<bool> is_causal = tables::parse_flag(row.text("causal"));
  const std::string dtype = text::lower_case(row.text("dtype"));
  if (!is_causal || (dtype != "bf16" && dtype != "fp16") || pool.device.peak_for(hardware::Dtype::bf16) <= 0) {
    throw text::InputError(fmt::format(
        "{}: a timing of attention needs 'causal' true or false, 'dtype' bf16 or fp16, and a device that has bf16",
        row.where));
  }
  const double batch = row.number("batch", 1);
  const double keys = row.number("seq_len") / (*is_causal ? 2 : 1);
  const kernels::AttentionShape shape{.heads = batch * row.number("heads"),
                                      .kv_heads = batch * row.number("kv_heads", row.number("heads")),
                                      .queries = row.number("seq_len"),
                                      .keys = keys,
                                      .tile_keys = keys,
                                      .key_dim = row.number("head_dim"),
                                      .value_dim = row.number("value_head_dim", row.number("head_dim"))};
  observations.push_back(attention_timing(pool, shape, true, row.number("forward_us")));
  observations.push_back(attention_timing(pool, shape, false, row.number("backward_us")));
}

}  // namespace

std::optional<kernels::Collective> collective_in(std::string_view text) {
  std::string letters = text::lower_case(text);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-' || letter == ' '; });
  for (const auto& [name, collective] : kTestNames) {
    if (letters.find(name) != std::string::npos) return collective;
  }
  return std::nullopt;
}

hardware::Pool pool_named(const std::string& name, const TimingHints& hints, const std::string& where,
                          std::set<std::string>& guessed) {
  if (hints.pool) return *hints.pool;
  if (const datasets::DeviceMatch match = datasets::match_device(name); match.entry != nullptr) {
    if (match.doubtful && guessed.insert(name).second) {
      text::warn(fmt::format("{}: taking {} as {}; name another device with --cluster", where,
                             tables::quoted_excerpt(name), match.entry->pool.device.name));
    }
    return match.entry->pool;
  }
  throw text::InputError(
      fmt::format("{}: the device {} is not known; name it with --cluster, as in --cluster '16 x h100-sxm'", where,
                  tables::quoted_excerpt(name)));
}

Observation collective_timing(const hardware::Pool& pool, kernels::Collective collective, int gpus, int nodes,
                              double bytes, double microseconds) {
  const int per_domain =
      pool.domain_size() > pool.gpus_per_node ? std::min(gpus, pool.domain_size()) : std::max(1, gpus / nodes);
  // In a ring of sends, some rank's message crosses the network whenever there are several nodes.
  const parallel::Span span = collective != kernels::Collective::p2p ? parallel::Span{gpus, per_domain, per_domain}
                              : per_domain < gpus                    ? parallel::Span{2, 1, 1}
                                                                     : parallel::Span{2, 2, 2};
  const auto predict = [=](const parallel::Point& point) {
    return kernels::Route(point.cluster.pools[0], span, 1).transfer(collective, bytes).seconds;
  };
  Observation timing{{.cluster = {"", {pool}}},
                     predict,
                     microseconds * kMicrosecond,
                     bytes < kLeastTypicalBytes ? kSmallMessageWeight : 1,
                     false};
  const bool is_on_link = span.per_domain > 1;
  const bool may_use_switch = collective == kernels::Collective::all_reduce &&
                              span.per_domain > kernels::kLargestRingOnlyGroup &&
                              pool.device.link_kind == hardware::LinkKind::switched;
  if (is_on_link) timing.link_use = may_use_switch ? LinkUse::reduction_in_switch : LinkUse::plain;
  return timing;
}

bool is_timing_table(const tables::TextTable& table) { return table.find("time_us") || table.find("forward_us"); }

std::vector<Observation> read_timing_table(const tables::TextTable& table, const TimingHints& hints) {
  std::vector<Observation> observations;
  std::set<std::string> guessed;
  for (const tables::TextTableRow& cells : table.rows) {
    const TimingRow row(table, cells);
    const hardware::Pool pool = pool_named(row.text("device"), hints, row.where, guessed);
    if (table.find("forward_us")) {
      read_attention(row, pool, observations);
    } else {
      observations.push_back((table.find("op")           ? read_collective
                              : table.find("dispatcher") ? read_dispatch
                                                         : read_gemm)(row, pool));
    }
  }
  return observations;
}

}  // namespace ranksweep::calibration
