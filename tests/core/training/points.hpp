// Hand-made and seeded random points for the core's tests.
#pragma once

#include <random>
#include <string>

#include "core/parallel/rules.hpp"

namespace ranksweep::test {

// An A100 when `speed` is 1, with 200 Gb/s a GPU.
inline hardware::Pool pool_of(int gpus, double speed = 1, double memory_gib = 80) {
  hardware::Pool pool;
  pool.gpus = gpus;
  pool.network = 25e9;
  hardware::Device& device = pool.device;
  device.name = "gpu";
  device.memory = device.usable_memory = memory_gib * kGiB;
  device.memory_bandwidth = 2039e9 * (1 + speed) / 2;
  device.peak = {19.5e12 * speed, 312e12 * speed, 312e12 * speed, 624e12 * speed, 624e12 * speed};
  device.link = 300e9;
  device.power = 400;
  return pool;
}

inline model::Model model_of(model::Family family, int layers, int hidden, int heads) {
  model::Model model = model::model_of_family(family);
  model.layers = layers;
  model.hidden = hidden;
  model.heads = heads;
  model::fill_defaults(model);
  return model;
}

inline model::Model llama_3_70b() {
  model::Model model = model_of(model::Family::llama, 80, 8192, 64);
  model.ffn = 28672;
  model.kv_heads = 8;
  model.vocab = 128256;
  return model;
}

// GPT with 32 layers of width 4096 on TP 4 x PP 8 x DP 4.
inline parallel::Point reference_job() {
  return {model_of(model::Family::gpt, 32, 4096, 32),
          {"128 x gpu", {pool_of(128)}},
          {2048, 128},
          {.tp = 4, .pp = 8, .dp = 4, .etp = 4}};
}

inline std::string describe(const parallel::Point& point) {
  std::string text = "layers " + std::to_string(point.model.layers) + " hidden " + std::to_string(point.model.hidden) +
                     " experts " + std::to_string(point.model.experts) + " pools " +
                     std::to_string(point.cluster.pools.size()) + " batch " +
                     std::to_string(point.training.global_batch) + " seq " + std::to_string(point.training.seq_len);
  const auto add = [&]<typename T>(std::string_view key, std::string_view /*meaning*/, const T& value) {
    if constexpr (std::is_same_v<T, parallel::Split>) {
      text += " split " + std::string(name_of(value.kind));
    } else if (value != T{}) {
      text += " " + std::string(key) + " " + std::to_string(static_cast<int>(value));
    }
  };
  parallel::visit_layout_keys(add, point.layout);
  return text;
}

class RandomPoints {
 public:
  explicit RandomPoints(unsigned seed) : random_(seed) {}

  template <typename T>
  T pick(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }
  template <typename Enum>
  Enum any() {
    return static_cast<Enum>(random_() % kCountOf<Enum>);
  }
  bool one_in(unsigned odds) { return random_() % odds == 0; }

  parallel::Point next() {
    for (;;) {
      parallel::Point point{model(), cluster(), training(), layout()};
      if (parallel::check_layout(point.setting(), point.layout) == parallel::Rule::legal) return point;
    }
  }

  model::Model model() {
    model::Model made = model_of(any<model::Family>(), pick({8, 14, 16, 24, 30, 32, 48}),
                                 pick({1024, 2048, 4096, 8192}), pick({16, 32}));
    made.kv_heads = pick({2, 8, made.heads});
    if (one_in(4)) {
      made.experts = pick({8, 64});
      made.dense_layers = pick({0, 1, 3});
      made.shared_expert_ffn = pick({0, 1024});
      made.expert_ffn = pick({1024, 4096});
      if (one_in(3)) std::tie(made.q_lora_rank, made.kv_lora_rank, made.rope_head_dim) = std::tuple(768, 256, 32);
      model::fill_defaults(made);
    }
    return made;
  }

  hardware::Cluster cluster() {
    hardware::Cluster made{"cluster", {pool_of(pick({4, 8, 16, 24, 64}), pick({1.0, 3.0}))}};
    if (one_in(4)) made.pools.push_back(pool_of(made.pools[0].gpus * pick({1, 1, 3}), 2, 40));
    for (hardware::Pool& pool : made.pools) {
      pool.network = pick({6.25e9, 25e9, 50e9});
      pool.gpus_per_node = pick({4, 8, 8});
      pool.oversubscription = pick({1.0, 1.0, 4.0});
      pool.device.link_kind = any<hardware::LinkKind>();
    }
    return made;
  }

  parallel::Training training() {
    parallel::Training made{pick({1024, 2048, 8192}), pick({16, 48, 64, 192, 512}),
                            pick({hardware::Dtype::bf16, hardware::Dtype::bf16, hardware::Dtype::fp16,
                                  hardware::Dtype::fp8, hardware::Dtype::fp32})};
    made.stack = one_in(2) ? hardware::Stack::megatron_core : any<hardware::Stack>();
    made.grad_dtype = hardware::default_grad_dtype(made.stack, made.dtype);
    made.flash_attention = !one_in(4);
    return made;
  }

  parallel::Layout layout() {
    return {.tp = pick({1, 2, 4, 8}),
            .pp = pick({1, 2, 3, 4, 4, 8, 8, 16}),
            .cp = pick({1, 1, 1, 2, 4}),
            .ep = pick({1, 1, 1, 2, 8}),
            .etp = pick({0, 1}),
            .vpp = pick({1, 1, 2, 3, 4}),
            .micro_batch = pick({1, 1, 2, 4}),
            .zero = pick({0, 0, 1, 1, 2, 3}),
            .sequence_parallel = one_in(2),
            .tp_overlap = one_in(3),
            .dp_overlap = one_in(2),
            .ends_as_layers = one_in(3),
            .recompute = any<parallel::Recompute>(),
            .schedule = one_in(2) ? parallel::Schedule::one_f_one_b : any<parallel::Schedule>(),
            .cp_comm = any<parallel::CpComm>(),
            .moe_dispatcher = any<parallel::Dispatcher>(),
            .rank_order = one_in(4) ? parallel::RankOrder::dp_last : parallel::RankOrder::pp_last,
            .placement = any<parallel::Placement>(),
            .split = {one_in(6) ? parallel::SplitKind::balanced : parallel::SplitKind::even}};
  }

 private:
  std::mt19937 random_;
};

}  // namespace ranksweep::test
