// Hand-made models, pools and points for the core's tests.
#pragma once

#include "core/parallel/point.hpp"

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
  device.peak = {19.5e12 * speed, 312e12 * speed, 312e12 * speed,
                 624e12 * speed,  624e12 * speed, speed > 1 ? 1248e12 * speed : 0};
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
          {{.seq_len = 2048}, 128},
          {parallel::Grid{{.tp = 4, .etp = 4}, 8, 4}}};
}

}  // namespace ranksweep::test
