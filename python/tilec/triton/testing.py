"""Timing, tables of timings, and a comparison."""

from __future__ import annotations

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..testing import do_bench as do_bench


def do_bench_cudagraph(
    fn: Callable[[], object],
    rep: float = 20,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """`do_bench`, whose events already leave out the host's share of a launch."""
    return do_bench(fn, rep / 4, rep, grad_to_none, quantiles, return_mode)


def assert_close(x: Any, y: Any, atol: Any = None, rtol: Any = None, err_msg: str = "") -> None:
    """The tolerances are 0.01 and 0 unless they are given. Each may be a function of the dtype."""
    import torch

    x, y = (torch.as_tensor(value).detach().cpu() for value in (x, y))
    atol, rtol = (each(x.dtype) if callable(each) else each for each in (atol, rtol))
    torch.testing.assert_close(
        *torch.broadcast_tensors(x.double(), y.double()),
        atol=0.01 if atol is None else atol,
        rtol=rtol or 0,
        equal_nan=True,
        msg=lambda cause: f"{err_msg} {cause}".lstrip(),
    )


@dataclass
class Benchmark:
    """A table for `perf_report`: a row for each of `x_vals`, a column for each of `line_vals`.

    An item of `x_vals` has a value for each of `x_names`, or is one value for all of them.
    """

    x_names: Sequence[str]
    x_vals: Sequence[Any]
    line_arg: str
    line_vals: Sequence[Any]
    line_names: Sequence[str]
    plot_name: str
    args: dict[str, Any]
    xlabel: str = ""
    ylabel: str = ""
    x_log: bool = False
    y_log: bool = False
    styles: Sequence[tuple[str, str]] | None = None


class Mark:
    """A function that gives a figure, or that with its bounds, and the tables to make of it."""

    def __init__(self, fn: Callable[..., Any], benchmarks: Benchmark | Sequence[Benchmark]) -> None:
        self.fn, self.benchmarks = fn, benchmarks

    def _measure(self, table: Benchmark, kwargs: dict[str, Any]) -> list[list[Any]]:
        rows = []
        for x in table.x_vals:
            row = list(x) if isinstance(x, list | tuple) else [x] * len(table.x_names)
            named = {**dict(zip(table.x_names, row, strict=True)), **table.args, **kwargs}
            figures = (self.fn(**named, **{table.line_arg: line}) for line in table.line_vals)
            rows.append(row + [y[0] if isinstance(y, list | tuple) else y for y in figures])
        return rows

    def run(
        self,
        show_plots: bool = False,
        print_data: bool = False,
        save_path: str = "",
        return_df: bool = False,
        **kwargs: Any,
    ) -> Any:
        """`save_path` is a folder for each table's CSV and plot. `return_df` needs pandas."""
        digits, _ = kwargs.pop("save_precision", 6), kwargs.pop("diff_col", None)
        tables = [self.benchmarks] if isinstance(self.benchmarks, Benchmark) else self.benchmarks
        frames = []
        for table in tables:
            unit = f" ({table.ylabel})" if table.ylabel else ""
            heads = [*table.x_names, *(name + unit for name in table.line_names)]
            rows = self._measure(table, kwargs)
            cells = [
                [f"{v:.{digits}f}" if isinstance(v, float) else str(v) for v in row] for row in rows
            ]
            if print_data:
                print(f"{table.plot_name}:\n{_align([heads, *cells])}")
            if save_path:
                Path(save_path).mkdir(parents=True, exist_ok=True)
                with open(Path(save_path, f"{table.plot_name}.csv"), "w", newline="") as file:
                    csv.writer(file).writerows([heads, *cells])
            if table.plot_name and (show_plots or save_path):
                _plot(table, rows, show_plots, save_path)
            if return_df:
                frames.append(__import__("pandas").DataFrame(rows, columns=heads))
        return (frames if tables is self.benchmarks else frames[0]) if return_df else None


def _align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)


def _plot(table: Benchmark, rows: list[list[Any]], shows: bool, folder: str) -> None:
    try:
        pyplot = __import__("matplotlib.pyplot").pyplot
    except ImportError:
        print(f"{table.plot_name} is not plotted, since matplotlib is not installed")
        return
    figure, axes = pyplot.subplots()
    for index, name in enumerate(table.line_names):
        color, dashes = table.styles[index] if table.styles else (None, None)
        points = [(row[0], row[len(table.x_names) + index]) for row in rows]
        axes.plot(*zip(*points, strict=True), label=name, color=color, linestyle=dashes)
    axes.set(xlabel=table.xlabel or table.x_names[0], ylabel=table.ylabel)
    axes.set(xscale="log" if table.x_log else "linear", yscale="log" if table.y_log else "linear")
    axes.legend()
    if folder:
        figure.savefig(Path(folder, f"{table.plot_name}.png"))
    if shows:
        pyplot.show()


def perf_report(benchmarks: Benchmark | Sequence[Benchmark]) -> Callable[[Any], Mark]:
    return lambda fn: Mark(fn, benchmarks)
