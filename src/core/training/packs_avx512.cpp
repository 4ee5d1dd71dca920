#ifdef RANKSWEEP_WIDE_PACKS
#include "core/training/packs_of.hpp"

namespace ranksweep::training {

Packs* new_avx512_packs() { return new PacksOf<Pack8>; }

}  // namespace ranksweep::training
#endif
