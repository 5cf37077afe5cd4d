"""The last section of every report: what it takes to repeat the run."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from downslope.report.page import Block, Facts, Notes, Section


def provenance(
    notes: Sequence[str], settings: Mapping[str, object], versions: Mapping[str, str], *more: Block | None
) -> Section:
    shown = {name: _shown(value) for name, value in settings.items() if value is not None}
    blocks = [
        Notes("How the data were read", notes) if notes else None,
        *more,
        Facts("Settings", shown) if shown else None,
        Facts("Versions", versions) if versions else None,
    ]
    return Section("Data and settings", blocks)


def settings_of(*records: Any) -> dict[str, object]:
    return {field.name: getattr(record, field.name) for record in records for field in fields(record)}


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
