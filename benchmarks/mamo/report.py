"""Tables and a plot from the finished runs. Runs are keyed by (setting, backbone, method, inner rate, seed)."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.figure import Figure
from published import TABLES

NAMES = {"none": "plain", "maml": "MAML", "control": "inner rate 0"}
TITLES = {
    "multi-hop": "Multi-hop",
    "epfo": "EPFO",
    "efo1": "EFO-1",
    "logice": "LogicE",
    "fuzzqe": "FuzzQE",
    "cone": "ConE",
}


def write_report(folder: Path, results: dict, search: dict) -> None:
    tables = defaultdict(lambda: defaultdict(list))
    for (setting, model, method, _, _), result in results.items():
        tables[setting, model][method].append({name: 100 * mrr for name, mrr in result["test"].items()})
    lines = [line for key, rows in tables.items() for line in _table(key, rows)] + _search_table(search)
    distinct = {str(result["options"]): result["cpu_seconds"] for result in (results | search).values()}
    lines += ["", f"{len(distinct)} runs, {sum(distinct.values()) / 60:.0f} minutes of processor time."]
    (folder / "tables.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    _plot(tables).savefig(folder / "gains.png", dpi=110)
    print("\n".join(lines))


def _name(method: str) -> str:
    return NAMES.get(method, f"MAMO {method}")


def _means(runs: list[dict]) -> list[float]:
    return [fmean(run.values()) for run in runs]


def _gains(rows: dict, method: str) -> list[float]:
    """Paired by seed, which fixes the initial weights and the few-shot queries."""
    return [ours - plain for ours, plain in zip(_means(rows[method]), _means(rows["none"]), strict=True)]


def _spread(values: list[float]) -> float:
    return stdev(values) if len(values) > 1 else 0.0


def _row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def _table(key: tuple[str, str], rows: dict) -> list[str]:
    types = list(next(iter(rows.values()))[0])
    lines = [f"### {TITLES[key[0]]}, {TITLES[key[1]]}", "", _row("method", *types, "mean", "gain", "published")]
    lines.append(_row("---", *["---:"] * (len(types) + 3)))
    for method, runs in rows.items():
        means, published = _means(runs), TABLES[key][method]
        gains = _gains(rows, method) if "none" in rows and method != "none" else None
        lines.append(
            _row(
                _name(method),
                *(f"{fmean(run[name] for run in runs):.1f}" for name in types),
                f"{fmean(means):.2f} ± {_spread(means):.2f}",
                f"{fmean(gains):+.2f} ± {_spread(gains):.2f}" if gains else "",
                f"{published:.2f}" if published else "",
            )
        )
    return [*lines, ""]


def _search_table(search: dict) -> list[str]:
    rows = defaultdict(dict)
    for (_, model, method, rate, _), result in search.items():
        rows[f"{TITLES[model]}, {_name(method)}"][rate] = 100 * result["validation"]
    rates = sorted({rate for row in rows.values() for rate in row})
    lines = ["### Inner rate, by validation MRR", "", _row("", *rates), _row("---", *["---:"] * len(rates))]
    for name, row in rows.items():
        cells = {rate: f"**{mrr:.2f}**" if mrr == max(row.values()) else f"{mrr:.2f}" for rate, mrr in row.items()}
        lines.append(_row(name, *(cells.get(rate, "") for rate in rates)))
    return lines


def _plot(tables: dict) -> Figure:
    figure = Figure(figsize=(8, 1 + 0.3 * sum(map(len, tables.values()))), layout="constrained")
    heights = [len(rows) for rows in tables.values()]
    panels = figure.subplots(len(tables), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for panel, (key, rows) in zip(panels, tables.items(), strict=True):
        methods = [method for method in rows if method != "none" and "none" in rows]
        gains, names, published = [_gains(rows, m) for m in methods], [_name(m) for m in methods], TABLES[key]
        panel.errorbar([*map(fmean, gains)], names, xerr=[*map(_spread, gains)], fmt="o", label="this run")
        theirs = [published[m] - published["none"] if published[m] else float("nan") for m in methods]
        panel.plot(theirs, names, "x", label="published (FB15k-237, full size)")
        panel.axvline(0, color="grey", linewidth=0.8)
        panel.set_ylim(len(methods) - 0.5, -0.5)
        panel.set_title(f"{TITLES[key[0]]}, {TITLES[key[1]]}", loc="left", fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    panels[-1].set_xlabel("Mean MRR over plain training, in points (bars: standard deviation over seeds)")
    return figure
