"""`downslope demo`"""

from pathlib import Path

from downslope.cli.default_names import by_default
from downslope.cli.output import print_findings, print_paragraph, tell
from downslope.cli.process import prepare_to_train
from downslope.demos import run_demo


def demo(name: str = "table", /, *, out: Path | None = None) -> None:
    """Run a worked example on built-in data, and write a page that explains it.

    Parameters
    ----------
    name
        Which example to run:

        - `table`: the main job, which is to tune and train on real data and report on it
        - `tapes`: a line by gradient descent, and when it reaches a limit
        - `forecast`: which of several disks fills up first, despite clean-ups and weekly swings
        - `learning-rate`: too small, right, too large and adaptive, on one cost surface
        - `momentum`: a ball on a hilly curve, with and without momentum, and with restarts
        - `overfitting`: a wiggly and a smooth decision boundary, and where to stop
        - `hidden-size`: choosing the number of neurons by 10-fold cross-validation
        - `audio-alphabet`: why sound needs a better alphabet than one letter for each sample value
    out
        The folder to write into. By default, downslope-demo.
    """
    prepare_to_train()
    tell(f"Running the demo {name!r}. `downslope demo --help` lists them all.")
    page, path = run_demo(name, out or by_default(Path("downslope-demo")))
    for paragraph in (page.title, *page.verdict):
        print_paragraph(paragraph)
        print()
    print_findings(page.findings)
    print(f"Page: {path}")
