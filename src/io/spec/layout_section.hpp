// The `layout:` section.
#pragma once

#include "core/search/sweep.hpp"
#include "io/spec/key.hpp"

namespace ranksweep::spec {

// Rewrites `auto` as a map in which every key is `auto`.
void open_layout(Node& section);

search::LayoutAxes read_layout_axes(const Node& section, bool defaults_to_auto);
// Refuses more than one value for a key.
parallel::Layout read_one_layout(const Node& section);

KeyTexts layout_axes_texts(const search::LayoutAxes& axes);
KeyTexts layout_texts(const parallel::Layout& layout);
std::string split_text(const parallel::Split& split);

}  // namespace ranksweep::spec
