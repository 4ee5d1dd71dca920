// What a file says about its run as a whole: the model, the batch, the device, software versions.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace ranksweep::datasets {

// The names that files give to one thing, the most telling first.
using Aliases = std::initializer_list<std::string_view>;
inline const Aliases kModelNames{"model", "model_name"};
inline const Aliases kDeviceNames{"device_name", "gpu_name", "device"};
inline const Aliases kBatchNames{"global_batch", "global_batch_size", "batch_size", "batch"};
inline const Aliases kSequenceNames{"seq_len", "seq_length", "sequence_length"};
inline const Aliases kGpuCountNames{"gpus", "num_gpus", "world_size", "device_count"};

class RunFacts {
 public:
  // The first value under a key stays, and a missing one is ignored.
  void add(std::string_view key, std::string_view text);
  void add(std::string_view key, double number);
  void replace(std::string_view key, double number);

  std::string text(Aliases keys) const;  // empty when there is none
  double number(Aliases keys) const;     // NaN when there is none
  const std::map<std::string, std::string, std::less<>>& all() const { return texts_; }

 private:
  std::map<std::string, std::string, std::less<>> texts_;
};

}  // namespace ranksweep::datasets
