"""ROC and precision-recall charts."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from downslope.ranking import Detection
from downslope.report.page import Chart
from downslope.report.style import INK, SERIES, legend_name
from downslope.report.text import label


def ranking_charts(detections: Mapping[str, Detection]) -> list[Chart]:
    """One curve for each class or target."""
    shown = list(zip(detections.items(), SERIES, strict=False))
    ((first, found), _), is_alone = shown[0], len(shown) == 1
    square = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}

    def draw_roc(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=INK, linewidth=1, alpha=0.6)
        for (name, each), colour in shown:
            recall, _, alarms = np.pad(each.curve, ((0, 0), (1, 0)))
            axes.plot(alarms, recall, color=colour, label=None if is_alone else legend_name(name))
            others = each.rows / each.share - each.rows
            axes.plot(each.false_alarms / others, each.found / each.rows, "o", color=colour)
        axes.set(xlabel="share of the other rows flagged", ylabel="share found", **square)

    def draw_precision(axes: Axes) -> None:
        for (name, each), colour in shown:
            axes.plot(*each.curve[:2], color=colour, label=None if is_alone else legend_name(name))
            axes.axhline(each.share, color=INK if is_alone else colour, linewidth=1, alpha=0.6)
            if flagged := each.found + each.false_alarms:
                axes.plot(each.found / each.rows, each.found / flagged, "o", color=colour)
        axes.set(xlabel="share found (recall)", ylabel="share of flags right", xlim=square["xlim"])
        axes.set_ylim(bottom=0)

    dot = f"The dot is the threshold of {found.threshold:g}." if is_alone else "Dots mark the thresholds."
    area = f" The area under it, the AUC, is {found.auc:.3f}." * is_alone
    mean = f" Its average is {found.average_precision:.3f}." * is_alone
    subject = f"“{label(first)}”" if is_alone else "each target"
    return [
        Chart(
            "roc",
            "ROC curve",
            f"Finding {subject}, at every threshold. The diagonal is chance.{area} {dot}",
            draw_roc,
        ),
        Chart(
            "precision_recall",
            "Precision and recall",
            f"The more is found, the more flags are wrong. A level line is chance.{mean} {dot}",
            draw_precision,
        ),
    ]
