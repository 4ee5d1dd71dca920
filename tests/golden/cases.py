"""The specs behind the golden table. Each has a seed of its own, so a new kind of case never moves an old one."""
import random
from collections.abc import Callable, Iterator
from typing import Any

Spec = dict[str, Any]

STACKS = ["megatron-core", "megatron-legacy", "megatron-deepspeed", "pytorch-fsdp"]
DEVICES = ["a100-sxm-80gb", "h100-sxm", "b200", "mi300x", "l40s"]


def dense_model(draw: random.Random) -> Spec:
    model = {
        "family": draw.choice(["gpt", "llama"]),
        "layers": draw.choice([8, 14, 16, 24, 30, 32, 48]),
        "hidden": draw.choice([1024, 2048, 4096, 8192]),
        "heads": draw.choice([16, 32]),
        "kv_heads": draw.choice([2, 8, 16]),
    }
    traits = {"sliding_window": 512, "qk_norm": True, "embedding_norm": True, "norms_per_layer": 4,
              "tied_embeddings": model["family"] == "llama", "positions": "none", "vocab": 151936, "head_dim": 100}
    return model | {key: value for key, value in traits.items() if draw.random() < 0.15}


def expert_model(draw: random.Random) -> Spec:
    return dense_model(draw) | {
        "experts": draw.choice([8, 64]),
        "top_k": draw.choice([1, 2, 6]),
        "expert_ffn": draw.choice([1024, 4096]),
        "shared_expert_ffn": draw.choice([0, 1024]),
        "dense_layers": draw.choice([0, 0, 1, 3]),
        "router_bias": draw.random() < 0.3,
    }


def latent_model(draw: random.Random) -> Spec:
    latent = {"q_lora_rank": draw.choice([0, 768]), "kv_lora_rank": 256, "rope_head_dim": 32}
    return draw.choice([dense_model, expert_model])(draw) | latent


def pool(draw: random.Random, gpus: int, device: str) -> Spec:
    made = {"device": device, "gpus": gpus, "gpus_per_node": draw.choice([4, 8, 8]),
            "network": draw.choice(["50 Gb/s", "200 Gb/s", "400 Gb/s"])}
    extras = {"oversubscription": 4, "gpus_per_leaf": 32, "link_domain": 16, "price": 2.5}
    return made | {key: value for key, value in extras.items() if draw.random() < 0.2}


def cluster(draw: random.Random, pools: int) -> Spec:
    gpus = draw.choice([8, 16, 24, 64, 128] if pools == 1 else [8, 16, 32])
    made: Spec = {"pools": [pool(draw, gpus * (2 if pools == 3 and index == 0 else 1), device)
                            for index, device in enumerate(draw.sample(DEVICES, pools))]}
    return made | ({"pool_link": "25 Gb/s"} if pools > 1 and draw.random() < 0.4 else {})


def training(draw: random.Random, stack: str) -> Spec:
    made = {"seq_len": draw.choice([1024, 2048, 8192, 16384]), "global_batch": draw.choice([48, 96, 192, 768]),
            "dtype": draw.choice(["bf16", "bf16", "fp16", "int8", "fp32"]), "stack": stack,
            "flash_attention": draw.random() < 0.75}
    if draw.random() < 0.15:
        made["grad_dtype"] = "bf16"
    if draw.random() < 0.2:
        made |= {"tokens": "1T", "gpu_mtbf": "50000 h", "checkpoint_time": "30 s", "restart_time": "600 s"}
    return made


def layout(draw: random.Random, schedule: str, has_experts: bool) -> Spec:
    """A few values on each axis. The first ones make a layout that is legal nearly everywhere."""
    def one_or_both(*values: Any) -> list[Any]:
        return draw.sample(values, draw.choice([1, 2]))

    return {
        "tp": [1, draw.choice([2, 4, 8])],
        "pp": [2, *draw.sample([1, 3, 4, 4, 8, 16], 2)],
        "cp": draw.choice([[1], [1, 2], [1, 4]]),
        "ep": [1, draw.choice([2, 8])] if has_experts else 1,
        "etp": draw.choice([1, [1, 2]]),
        "micro_batch": [1, draw.choice([2, 4])],
        "rank_order": ["tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp"],
        "placement": ["stages", "replicas"],
        "vpp": [1, draw.choice([2, 3, 4])],
        "schedule": schedule,
        "ends_as_layers": draw.choice([False, [False, True]]),
        "split": draw.choice(["even", "even", ["even", "balanced"]]),
        "sequence_parallel": [False, True],
        "tp_overlap": draw.choice([False, [False, True]]),
        "cp_comm": draw.choice(["p2p", "a2a"]),
        "moe_dispatcher": draw.choice(["alltoall", "allgather"]),
        "recompute": one_or_both("none", "selective", "full"),
        "zero": [draw.choice([0, 1]), draw.choice([1, 2, 3])],
        "dp_overlap": one_or_both(False, True),
    }


def sweep(name: str, model: Callable[[random.Random], Spec], stack: str, schedule: str, pools: int) -> Spec:
    draw = random.Random(name)
    spec = {"model": model(draw), "cluster": cluster(draw, pools), "training": training(draw, stack)}
    has_fp8 = all(each["device"] != "a100-sxm-80gb" for each in spec["cluster"]["pools"])
    if spec["training"]["dtype"] == "int8" and has_fp8:
        spec["training"]["dtype"] = "fp8"
    axes = layout(draw, schedule, "experts" in spec["model"])
    if axes["split"] != "even":  # Balancing is slow, so there are fewer points to balance.
        axes |= {"recompute": axes["recompute"][0], "dp_overlap": axes["dp_overlap"][0]}
    return spec | {"layout": axes}


def sweeps() -> Iterator[tuple[str, Spec]]:
    """Every stack, schedule, kind of layer and number of pools together; then searches, and listed splits."""
    for model in (dense_model, expert_model, latent_model):
        kind = model.__name__.removesuffix("_model")
        for stack in STACKS:
            for schedule in ("1f1b", "gpipe", "zb-1p", "zb-2p"):
                for index, pools in enumerate([1, 1, 1, 1, 2, 2, 3] if schedule == "1f1b" else [1, 2]):
                    name = f"{kind}/{stack}/{schedule}/{index}"
                    yield name, sweep(name, model, stack, schedule, pools)
            for pools in (1, 2):
                name = f"{kind}/{stack}/best/{pools}"
                spec = sweep(name, model, stack, "1f1b", pools)
                spec["model"]["hidden"] = 1024  # so that some points fit
                spec["training"]["global_batch"] = 384
                axes = spec["layout"] | {"vpp": "auto", "split": "auto", "zero": "auto", "recompute": "auto"}
                axes["schedule"] = ["1f1b", "zb-1p"]
                yield name, spec | {"layout": "auto" if pools == 1 else axes, "keep": {"best": 5}}
        name = f"{kind}/listed-splits"
        spec = sweep(name, model, "megatron-core", "1f1b", 1)
        spec["model"]["layers"] = 14
        splits = [{"layers": layers} for layers in ([3, 4, 4, 3], [8, 6], [0, 2, 2, 2, 2, 3, 2, 1])]
        spec["layout"] |= {"pp": [2, 4], "vpp": [1, 2], "split": splits}
        yield name, spec
        for index, pools in enumerate([1, 1, 2]):
            name = f"{kind}/zb-v/{index}"
            yield name, sweep(name, model, "megatron-core", "zb-v", pools)
            name = f"{kind}/layer-types/{index}"
            spec = sweep(name, model, "megatron-core", "1f1b", pools)
            spec["model"] |= {"sliding_window": 512, "layer_types": ["sliding"] * (index + 1) + ["full"]}
            spec["training"]["optimizer_dtype"] = "bf16"
            yield name, spec
            name = f"{kind}/hybrid/{index}"
            spec = sweep(name, model, "megatron-core", "1f1b", pools)
            attention = "sparse" if spec["model"].get("q_lora_rank") else "chunked"
            spec["model"] |= {"layer_types": ["mamba", "none", "linear", attention], "attention_gate": True,
                              "ffn_types": ["none", "experts", "mlp", "experts"], "mamba_heads": 32}
            yield name, spec
    yield from method_sweeps()


def method_sweeps() -> Iterator[tuple[str, Spec]]:
    """Narrow recipes, fine-tuning, recompute and offload by module, the newer dispatchers, and DualPipe."""
    for index in range(60):
        draw = random.Random(f"methods/{index}")
        model = draw.choice([dense_model, expert_model, expert_model, latent_model])
        stack = draw.choice(["megatron-core", "megatron-core", "torchtitan"])
        schedule = draw.choice(["1f1b", "1f1b", "1f1b", "dualpipe", "dualpipe-v"])
        name = f"methods/{stack}/{schedule}/{index}"
        spec = sweep(name, model, stack, schedule, 1)
        spec["cluster"]["pools"][0]["device"] = "b200"

        def some(choices: Spec) -> Spec:
            return {key: draw.choice(values) for key, values in choices.items() if draw.random() < 0.3}

        recipes = "tensorwise", "rowwise", "blockwise", "mxfp8"
        narrow: list[Spec] = [{"dtype": "fp4"}, *({"dtype": "fp8", "precision_recipe": each} for each in recipes)]
        spec["model"] |= some({"mtp_layers": [1, 2]})
        precision: Spec = draw.choice([{}, {}, {}, *narrow])
        spec["training"] |= precision | some({
            "fp8_attention": [True], "fp8_parameters": [True], "optimizer": ["adam-8bit", "muon"],
            "master_weights": [False], "lora_rank": [16], "frozen_dtype": ["nf4"], "document_length": [500],
            "routing": ["balanced"], "cuda_graphs": ["partial", "layer", "full"], "compile": [True],
            "fused_loss": [True], "software_date": ["2024-06", "2025-06"]})
        spec["layout"] |= {"moe_dispatcher": draw.choice(["alltoall", "deepep", "hybridep"]),
                           "ep_overlap": [False, True], "split": "even", "ends_as_layers": [False, True]}
        spec["layout"] |= some({
            "recompute_modules": [["per_op"], ["layernorm", "moe_act", "mla_up_proj"], ["mlp", "moe"]],
            "offload_modules": [["expert_fc1", "core_attn"]], "recompute_layers": [3], "offload_layers": [5],
            "optimizer_offload": [True], "zero_group": [[0, 2]], "cp_comm": ["allgather"]})
        yield name, spec


def traces() -> Iterator[tuple[str, Spec]]:
    gpt = {"family": "gpt", "layers": 8, "hidden": 1024, "heads": 16}
    experts = gpt | {"experts": 8, "dense_layers": 1, "shared_expert_ffn": 512, "expert_ffn": 1024}
    latent = experts | {"family": "llama", "q_lora_rank": 768, "kv_lora_rank": 256, "rope_head_dim": 32}
    one_pool, two_pools = "16 x h100-sxm", "8 x a100-sxm-80gb + 8 x h100-sxm"
    split = {"tp": 2, "pp": 2, "sequence_parallel": True}
    cases: dict[str, tuple[Spec, str, Spec, Spec]] = {
        "1f1b": (gpt, one_pool, {"dtype": "fp16", "stack": "megatron-legacy"}, {"tp": 2, "pp": 4}),
        "interleaved": (gpt | {"hidden": 4096}, one_pool, {}, split | {"vpp": 2, "zero": 1, "dp_overlap": True}),
        "gpipe": (gpt, one_pool, {}, split | {"schedule": "gpipe", "cp": 2, "recompute": "selective"}),
        "zb-1p": (gpt, one_pool, {"dtype": "fp8"}, split | {"schedule": "zb-1p", "tp_overlap": True, "zero": 2}),
        "zb-2p": (experts, one_pool, {}, {"pp": 4, "ep": 2, "schedule": "zb-2p", "moe_dispatcher": "allgather"}),
        "zb-v": (gpt | {"sliding_window": 256, "layer_types": ["sliding", "full"]}, one_pool, {},
                 split | {"pp": 4, "schedule": "zb-v", "zero": 1, "dp_overlap": True}),
        "fsdp": (gpt, one_pool, {"stack": "pytorch-fsdp"}, {"zero": 3, "dp_overlap": True, "recompute": "full"}),
        "experts": (experts | {"hidden": 4096}, one_pool, {}, split | {"ep": 4, "zero": 1, "dp_overlap": True}),
        "latent": (latent, one_pool, {}, split | {"ep": 2, "cp": 2, "cp_comm": "a2a", "zero": 1}),
        "dualpipe": (experts | {"mtp_layers": 1}, one_pool, {},
                     {"pp": 4, "ep": 4, "schedule": "dualpipe", "moe_dispatcher": "deepep", "zero": 1}),
        "hybrid-sharding": (gpt, one_pool, {"stack": "torchtitan", "lora_rank": 8},
                            {"zero": 3, "zero_group": 8, "dp_overlap": True, "offload_layers": 4}),
        "pools-as-stages": (gpt, two_pools, {}, split | {"pp": 4, "split": "balanced"}),
        "pools-as-replicas": (gpt, two_pools, {}, split | {"placement": "replicas", "vpp": 2, "zero": 1}),
    }
    for name, (model, pools, more, chosen) in cases.items():
        noise = {"steps": 2, "jitter": "3%", "seed": 7, "stragglers": {"rank": 3, "slowdown": 1.2}}
        yield name, {"model": model, "cluster": pools, "training": {"seq_len": 2048, "global_batch": 32} | more,
                     "layout": chosen, "trace": noise | ({"expert_skew": 0.4} if "ep" in chosen else {})}
