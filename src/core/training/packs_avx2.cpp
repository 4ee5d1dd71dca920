#ifdef RANKSWEEP_WIDE_PACKS
#include "core/training/packs_of.hpp"

namespace ranksweep::training {

Packs* new_avx2_packs() { return new PacksOf<Pack4>; }

}  // namespace ranksweep::training
#endif
