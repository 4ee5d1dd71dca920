// The `layout:` section.
#pragma once

#include "space/sweep.hpp"
#include "spec/key.hpp"

namespace ranksweep {

// In the order of `visit_layout_keys`. That of `split` has the choices `even` and `balanced`.
const std::vector<Key>& layout_keys();
// An entry of `split.layers`.
const Key& split_layers_key();

// Rewrites `auto` as a map in which every key is `auto`.
void open_layout(Node& section);

LayoutAxes read_layout_axes(const Node& section, bool defaults_to_auto);
// Refuses more than one value for a key.
Layout read_one_layout(const Node& section);

KeyTexts layout_axes_texts(const LayoutAxes& axes);
KeyTexts layout_texts(const Layout& layout);
std::string split_text(const Split& split);

}  // namespace ranksweep
