from downslope.cli import run

raise SystemExit(run())
