// The rules of legality, and what holds for the rank grids that pass them.
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <set>

#include "core/parallel/spans.hpp"
#include "core/training/points.hpp"

namespace ranksweep::training {
namespace {

using parallel::Group;
using parallel::Point;
using parallel::RankGrid;
using parallel::Span;

// The fewest members that any group of the kind has in a domain that it touches.
int least_members_in_a_domain(const RankGrid& grid, Group group) {
  int least = grid.size();
  for (const std::vector<int>& members : grid.groups(group)) {
    std::map<int, int> in_domain;
    for (const int rank : members) ++in_domain[grid.place(rank).domain];
    for (const auto& [domain, count] : in_domain) least = std::min(least, count);
  }
  return least;
}

TEST(Spans, AgreeWithTheRanksThemselves) {
  test::RandomPoints random(3);
  for (int round = 0; round < 300; ++round) {
    const Point point = random.next();
    if (point.cluster.is_mixed()) continue;
    const RankGrid grid(point.cluster, point.layout, {0});
    for (const Group group : {Group::tp, Group::cp, Group::dp, Group::ep, Group::etp_ep, Group::expert_dp,
                              Group::dp_shard, Group::expert_shard, Group::replica}) {
      if ((group == Group::expert_dp || group == Group::expert_shard) && !point.model.has_experts()) continue;
      const Span span = span_of(group, point.layout, point.layout.dp, point.cluster.pools[0],
                                point.layout.shard_replicas(point.layout));
      EXPECT_EQ(span.members, std::ssize(grid.groups(group)[0])) << test::describe(point);
      // Where groups fall unevenly on the nodes, the span may only be more careful.
      const int counted = least_members_in_a_domain(grid, group);
      EXPECT_TRUE(grid.size() % 3 == 0 ? span.per_domain <= counted : span.per_domain == counted)
          << name_of(group) << test::describe(point);
    }
  }
}

std::string_view rule_after(const std::function<void(Point&)>& change) {
  Point point = test::reference_job();
  point.layout.dp = point.layout.etp = 0;
  change(point);
  const Rule* broken = check_layout(point.setting(), point.layout);
  return broken == nullptr ? "legal" : broken->name;
}

TEST(Rules, RefuseWhatMegatronRefuses) {
  EXPECT_EQ(rule_after([](Point&) {}), "legal");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.tp = 3; }), "degrees_divide_gpus");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.dp = 2; }), "dp_matches");
  EXPECT_EQ(rule_after([](Point& p) { p.model.heads = p.model.kv_heads = 2; }), "tp_divides_heads");
  EXPECT_EQ(rule_after([](Point& p) { p.model.kv_heads = 2; }), "legal");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.micro_batch = 64; }), "batch_divides");
  EXPECT_EQ(rule_after([](Point& p) { p.model.layers = 30; }), "pp_divides_layers");
  EXPECT_EQ(rule_after([](Point& p) { p.model.layers = 30, p.layout.ends_as_layers = true; }), "legal");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.vpp = 3; }), "vpp_divides_layers");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.vpp = 2, p.training.global_batch = 16; }), "pp_divides_microbatches");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.vpp = 2, p.layout.schedule = schedules::Schedule::gpipe; }),
            "vpp_needs_1f1b");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.tp_overlap = true; }), "tp_overlap_needs_sp");
  EXPECT_EQ(rule_after([](Point& p) { p.model.layer_types = {model::Mixer::sliding_attention}; }),
            "sliding_needs_window");
  EXPECT_EQ(rule_after([](Point& p) { p.model.layer_types = {model::Mixer::sparse_attention}; }),
            "sparse_needs_latent");
  EXPECT_EQ(rule_after([](Point& p) { p.model.layer_types = {model::Mixer::mamba}, p.layout.tp = 16; }),
            "tp_divides_mamba_groups");
  EXPECT_EQ(rule_after([](Point& p) {
              p.model.layer_types = {model::Mixer::none}, p.model.ffn_types = {model::FeedForward::none};
            }),
            "layer_has_a_block");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.ep = 2; }), "ep_needs_experts");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.split = {parallel::SplitKind::layers, {16, 16}}; }),
            "split_matches_layers");
  EXPECT_EQ(rule_after([](Point& p) { p.cluster.pools = {test::pool_of(120), test::pool_of(8)}; }),
            "pools_take_whole_stages");
}

TEST(Rules, RefuseMethodsThatCannotRunTogether) {
  using parallel::PrecisionRecipe;
  const auto with_experts = [](const std::function<void(Point&)>& change) {
    return rule_after([&](Point& p) {
      p.model.experts = 8;
      model::fill_defaults(p.model);
      p.layout.ep = p.layout.vpp = 2;
      p.layout.sequence_parallel = p.layout.ep_overlap = true;
      change(p);
    });
  };
  EXPECT_EQ(with_experts([](Point&) {}), "legal");
  EXPECT_EQ(with_experts([](Point& p) { p.layout.vpp = 1; }), "ep_overlap_needs_interleaving");
  EXPECT_EQ(with_experts([](Point& p) { p.layout.recompute = parallel::Recompute::full; }), "ep_overlap_keeps_experts");
  EXPECT_EQ(with_experts([](Point& p) { p.layout.moe_dispatcher = parallel::Dispatcher::allgather; }),
            "ep_overlap_needs_all_to_all");
  EXPECT_EQ(with_experts([](Point& p) { p.layout.zero = p.layout.zero_group = 1; }), "zero_group_divides_dp");
  const auto in_fp8 = [](PrecisionRecipe recipe) {
    return rule_after([=](Point& p) { p.training.dtype = hardware::Dtype::fp8, p.training.precision_recipe = recipe; });
  };
  EXPECT_EQ(in_fp8(PrecisionRecipe::blockwise), "legal");
  EXPECT_EQ(in_fp8(PrecisionRecipe::mxfp8), "device_has_microscaling");
  EXPECT_EQ(in_fp8(PrecisionRecipe::nvfp4), "recipe_suits_dtype");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.recompute_layers = 33; }), "layers_cover_treated");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.pipeline_layout = {{16, 16}}; }), "layout_has_every_chunk");
  EXPECT_EQ(rule_after([](Point& p) { p.layout.pipeline_layout = {std::vector(8, 4), 1, 7}; }),
            "layout_has_every_layer");
  EXPECT_EQ(
      rule_after([](Point& p) { p.layout.schedule = schedules::Schedule::dualpipe, p.training.global_batch = 12; }),
      "dualpipe_is_even");
  const auto in_zb_v = [](int pp) {
    return rule_after([=](Point& p) {
      p.model.layers = 2 * pp, p.cluster.pools[0].gpus = pp;
      p.layout = {}, p.layout.pp = pp, p.layout.schedule = schedules::Schedule::zb_v;
    });
  };
  EXPECT_EQ(in_zb_v(256), "legal");
  EXPECT_EQ(in_zb_v(512), "schedule_takes_depth");
}

TEST(Rules, AreExplainedWithThePointsOwnFigures) {
  Point point = test::reference_job();
  point.layout.micro_batch = 64;
  EXPECT_EQ(explain_rule(*check_layout(point.setting(), point.layout), point.setting(), point.layout),
            "micro_batch x dp must divide global_batch (here micro_batch 64, dp 4, global_batch 128)");
}

// Otherwise the tests that use them would pass by absence.
TEST(RandomPoints, ReachEveryChoiceOfEveryLayoutKey) {
  test::RandomPoints random(4);
  std::map<std::string_view, std::set<std::string>> seen;
  for (int round = 0; round < 800; ++round) {
    const Point point = random.next();
    for (const parallel::LayoutKey& key : parallel::layout_keys())
      seen[key.name].insert(cell_text(key, key.get(point.layout)));
  }
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    EXPECT_GE(seen[key.name].size(), std::max<std::size_t>(2, key.choices.size())) << key.name;
  }
}

}  // namespace
}  // namespace ranksweep::training
