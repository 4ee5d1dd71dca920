#include "core/training/packs.hpp"

#include "core/training/packs_of.hpp"

namespace ranksweep::training {

Packs::Packs() = default;
Packs::~Packs() = default;

std::vector<std::size_t> Packs::widths() {
  std::vector<std::size_t> known{kWidth<Pack2>};
#ifdef RANKSWEEP_WIDE_PACKS
  if (__builtin_cpu_supports("avx2")) known.push_back(kWidth<Pack4>);
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) known.push_back(kWidth<Pack8>);
#endif
  return known;
}

std::unique_ptr<Packs> Packs::of_width([[maybe_unused]] std::size_t width) {
#ifdef RANKSWEEP_WIDE_PACKS
  if (width == kWidth<Pack8>) return std::unique_ptr<Packs>(new_avx512_packs());
  if (width == kWidth<Pack4>) return std::unique_ptr<Packs>(new_avx2_packs());
#endif
  return std::make_unique<PacksOf<Pack2>>();
}

bool Packs::serve(const PipelinePlan& plan) {
  return plan.method->closed_form && plan.setting().pools() == 1 && !may_stall(plan, plan.has_like_chunks) &&
         !plan.has_mean_pieces();
}

}  // namespace ranksweep::training
