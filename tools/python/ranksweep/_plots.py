"""Panels of Matplotlib figures. Matplotlib is imported with the first plot, since that takes most of a second."""
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Samples = Mapping[str, NDArray[np.float64]]


def _plain(text: str) -> str:
    """Matplotlib would read what is between two dollars as mathematics."""
    return text.replace("$", r"\$")


def _number(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _name_rows(axes: "Axes", names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [_plain(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def panels(rows: int, columns: int, size: tuple[float, float]) -> tuple["Figure", list["Axes"]]:
    from matplotlib import pyplot
    figure, grid = pyplot.subplots(rows, columns, figsize=size, squeeze=False, layout="constrained")
    return figure, list(grid.flat)


def distributions(axes: "Axes", samples: Samples, label: str, kind: str, bins: int) -> None:
    from matplotlib.mlab import GaussianKDE
    from matplotlib.patches import Patch
    known = [values[np.isfinite(values)] for values in samples.values()]
    edges = np.histogram_bin_edges(np.concatenate(known), bins)
    for index, values in enumerate(known):
        if kind != "kde":
            axes.hist(values, edges, density=True, alpha=0.5, color=f"C{index}")
        if kind != "hist" and values.min() == values.max():
            axes.axvline(values[0], color=f"C{index}")
        elif kind != "hist":
            places = np.linspace(values.min() - values.std(), values.max() + values.std(), 200)
            axes.plot(places, GaussianKDE(values)(places), color=f"C{index}")
    # A legend would drop a name that starts with an underscore.
    legend = axes.legend([Patch(color=f"C{index}", alpha=0.7) for index in range(len(known))], ["-"] * len(known))
    for text, name in zip(legend.get_texts(), samples):
        text.set_text(_plain(name))
    axes.set(xlabel=_plain(label), ylabel="density", title="Distributions")


def boxes(axes: "Axes", samples: Samples, label: str) -> None:
    from matplotlib import __version_info__
    sideways: dict[str, Any] = {"orientation": "horizontal"} if __version_info__ >= (3, 10) else {"vert": False}
    axes.boxplot(list(samples.values()), positions=range(len(samples)), widths=0.6, **sideways)
    _name_rows(axes, list(samples))
    axes.set(xlabel=_plain(label), title="Quartiles and outliers")


def bars(axes: "Axes", values: Mapping[str, float], label: str, title: str,
         errors: Sequence[float] | None = None) -> None:
    drawn = axes.barh(range(len(values)), list(values.values()), xerr=errors, color="C0")
    axes.bar_label(drawn, [_number(value) for value in values.values()], padding=3)
    _name_rows(axes, list(values))
    axes.margins(x=0.15)
    axes.set(xlabel=_plain(label), title=_plain(title))


def pair_effects(axes: "Axes", tests: Mapping[str, Any]) -> None:
    """Cohen's d of each row against each column."""
    most_labelled = 10
    places = {each["name"]: place for place, each in enumerate(tests["datasets"])}
    effects = np.full((len(places), len(places)), np.nan)
    for pair in tests["pairs"]:
        a, b, effect = places[pair["a"]], places[pair["b"]], pair["cohens_d"]
        for row, column, sign in ((a, b, 1), (b, a, -1)) if effect is not None else ():
            effects[row, column] = sign * effect
            if len(places) <= most_labelled:
                axes.text(column, row, f"{sign * effect:.{1 if abs(effect) < 10 else 0}f}{'*' * pair['significant']}",
                          ha="center", va="center", fontsize="small")
    # Twice the largest effect, so that the text stays legible.
    limit = 2 * np.nanmax(np.abs(effects), initial=1)
    axes.imshow(effects, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    _name_rows(axes, list(places))
    axes.set_xticks(range(len(places)), [_plain(name) for name in places], rotation=45, ha="right")
    axes.set_title("Cohen's d, row less column (* significant)")


def verdicts(axes: "Axes", fairness: Mapping[str, Any], tests: Mapping[str, Any]) -> None:
    figures = {"CV": "cv", "Gini": "gini", "Jain's index": "jain", "Max over min": "max_min_ratio",
               "Max deviation, %": "max_deviation_pct"}
    lines = [f"Fairness: {fairness['rating'] or 'unknown'}", "",
             *(f"{title}: {_number(fairness[key])}" for title, key in figures.items()), "",
             *textwrap.wrap(tests["verdict"], 52), "", f"Welch's ANOVA: p = {_number(tests['welch_anova']['p'])}"]
    axes.text(0, 1, _plain("\n".join(lines)), va="top", transform=axes.transAxes)
    axes.set_axis_off()
    axes.set_title("Verdicts")


def solo_and_shared(axes: "Axes", hogging: Mapping[str, Any]) -> None:
    tenants = hogging["datasets"]
    rows = np.arange(len(tenants))
    axes.barh(rows - 0.2, [each["solo_mean"] for each in tenants], 0.4, label="solo", color="C7")
    shared = axes.barh(rows + 0.2, [each["shared_mean"] for each in tenants], 0.4, label="shared", color="C0")
    labels = [f"{each['slowdown']:+.0%}, {each['final_verdict']}"
              + (f"\n({each['verdict']} by the absolute test)" if each["verdict"] != each["final_verdict"] else "")
              for each in tenants]
    axes.bar_label(shared, labels, padding=3)
    _name_rows(axes, [each["name"] for each in tenants])
    axes.margins(x=0.45)
    axes.legend()
    axes.set(xlabel=_plain(f"mean {hogging['column']}"), title="Solo against shared, with each slowdown")
