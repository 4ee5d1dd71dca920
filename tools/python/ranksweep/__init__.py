"""Estimates, plans and sweeps LLM training layouts, synthesises traces, and analyses measured runs.

>>> import ranksweep
>>> job = {"model": "llama-3-8b", "cluster": "8 x h100-sxm", "training": {"seq_len": 4096, "global_batch": 64}}
>>> len(ranksweep.plan(job, top=3))
3
"""
from ranksweep._core import version as __version__
from ranksweep._messages import InputError, RanksweepWarning, RunError
from ranksweep.analyzer import DataAnalyzer, extract_batch_size, extract_model_and_batch
from ranksweep.commands import (best, calibrate, count_points, devices, diagnose, estimate, launch_arguments, models,
                                plan, run, sweep, validate)
from ranksweep.results import read, read_pieces
from ranksweep.studies import (compare_multi_vs_single_tenant, compute_fairness_metrics, compute_total_throughput,
                               detect_resource_hogging_normalized, test_statistical_significance,
                               visualize_fairness_and_significance)
from ranksweep.traces import Trace, read_trace, trace

__all__ = [
    "DataAnalyzer", "InputError", "RanksweepWarning", "RunError", "Trace", "__version__", "best", "calibrate",
    "compare_multi_vs_single_tenant", "compute_fairness_metrics", "compute_total_throughput", "count_points",
    "detect_resource_hogging_normalized", "devices", "diagnose", "estimate", "extract_batch_size",
    "extract_model_and_batch", "launch_arguments", "models", "plan", "read", "read_pieces", "read_trace", "run",
    "sweep", "test_statistical_significance", "trace", "validate", "visualize_fairness_and_significance",
]
