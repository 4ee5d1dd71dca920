"""Single measured runs, each of which needs a mechanism of its own."""
import pytest

from harness import SHARED, needs_shared, ranksweep_json

pytestmark = needs_shared


def estimate(case, *settings):
    return ranksweep_json("estimate", SHARED / "cases" / f"spec_{case}.yaml", *(f"--set={each}" for each in settings))


def test_a_large_microbatch_of_experts_fits_as_its_recipe_runs_it():
    assert estimate("moe_large_microbatch")["fits"]
    recipe = "cluster=8 x b300", "layout.moe_dispatcher=hybridep", "training.cuda_graphs=partial"
    assert estimate("moe_large_microbatch", *recipe, "training.fused_loss=true")["memory_verdict"] != "out_of_memory"


def test_long_context_on_torchtitan_is_mostly_the_loss_in_memory():
    point = estimate("fsdp_long_context", "cluster=8 x h100-hbm2e-500w", "training.stack=torchtitan",
                     "training.software_date=2024-12", "training.compile=true")
    assert point["reserved_memory_gib"] == pytest.approx(83.9, rel=0.1)
    assert point["tokens_per_s"] == pytest.approx(31.1e3, rel=0.1)


def test_tensors_that_nearly_fill_the_memory_do_not_run():
    assert estimate("nearly_full")["memory_verdict"] == "out_of_memory"


def test_zero_inside_a_node_is_not_slowed_by_a_networks_constant():
    one, two, three = (estimate("deepspeed_zero2", f"layout.zero={zero}")["step_time_s"] for zero in (1, 2, 3))
    assert one == pytest.approx(0.181, rel=0.1)
    assert two / one == pytest.approx(1.25, rel=0.25) and two / one < three / one < 3.3 * 1.25


def test_small_microbatches_of_experts_cost_more_for_each_token():
    large = estimate("expert_layout_ranking", "training.routing=balanced")
    small = estimate("expert_layout_ranking", "training.routing=balanced", "training.global_batch=2048", "layout.tp=4",
                     "layout.sequence_parallel=true", "layout.pp=8", "layout.vpp=4", "layout.micro_batch=1",
                     "layout.recompute=none")
    assert large["step_time_s"] == pytest.approx(42.5, rel=0.15)
    assert large["tokens_per_s"] >= 1.3 * small["tokens_per_s"]
