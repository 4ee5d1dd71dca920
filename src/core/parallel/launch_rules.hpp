// The rules by which a stack refuses to start a layout whose features it has. Each is a LayoutKey's `launch_rule`, and
// returns the rest of a sentence that starts with the stack, or nothing.
#pragma once

#include "core/parallel/point.hpp"

namespace ranksweep::parallel {

std::string_view tp_rule(const Setting& setting, const Layout& layout);
std::string_view cp_rule(const Setting& setting, const Layout& layout);
std::string_view etp_rule(const Setting& setting, const Layout& layout);
std::string_view rank_order_rule(const Setting& setting, const Layout& layout);
std::string_view vpp_rule(const Setting& setting, const Layout& layout);
std::string_view recompute_layers_rule(const Setting& setting, const Layout& layout);
std::string_view tp_overlap_rule(const Setting& setting, const Layout& layout);
std::string_view cp_comm_rule(const Setting& setting, const Layout& layout);
std::string_view dispatcher_rule(const Setting& setting, const Layout& layout);
std::string_view recompute_rule(const Setting& setting, const Layout& layout);
std::string_view recompute_modules_rule(const Setting& setting, const Layout& layout);
std::string_view offload_modules_rule(const Setting& setting, const Layout& layout);

// Whether the model has attention that Megatron's ring of context parallelism cannot run.
bool lacks_ring(const model::Model& model);
// Whether the unsplit layers have the widths that a narrow dtype needs.
bool has_narrow_widths(const Setting& setting);

}  // namespace ranksweep::parallel
