"""The report on a model of text or sound."""

import numpy as np
from matplotlib.axes import Axes

from downslope.report.page import Block, Chart, Excerpt, Headline, Page, Recording, Section
from downslope.report.provenance import provenance, settings_of
from downslope.report.style import BLUE, tint
from downslope.report.text import count, label, number
from downslope.report.training import history_chart, run_charts
from downslope.sequences.record import FittedSequence
from downslope.sequences.summary import summarize

MOST_SAMPLES = 240_000  # 640 kB on the page
WINDOW = 256  # samples in one slice of a spectrogram
MOST_SLICES = 300
DECIBELS = 60  # below the loudest, where the spectrogram fades out


def describe(record: FittedSequence) -> Page:
    symbol, history = record.symbol_name, record.history
    more = f" and {len(record.sources) - 1:,} more" if len(record.sources) > 1 else ""
    settings = {
        "seed": record.seed,
        "time_limit": record.time_limit,
        **settings_of(record.shape, record.settings),
    }
    return Page(
        title=f"A model of {label(record.sources[0]) if record.sources else f'{symbol}s'}{more}",
        subtitle=f"{count(record.training_symbols, symbol)} · an alphabet of {record.alphabet.size:,}",
        headlines=[
            Headline("Held-out loss", f"{record.validation_loss:.3f}", f"nats per {symbol}; lower is better"),
            Headline("Counting pairs", f"{record.baseline_loss:.3f}", "the baseline to beat"),
            Headline("Network", count(record.shape.hidden, "unit"), count(record.weight_count, "weight")),
            Headline("Training", f"{number(record.seconds, 2)} s", f"best at step {history.best_step:,}"),
        ],
        verdict=summarize(record),
        findings=record.findings,
        sections=[
            Section("What it makes", _sample(record)),
            Section(
                "Training",
                [history_chart(history, f"nats per {symbol}"), *run_charts(history, record.range_test)],
            ),
            provenance(record.notes, settings, record.versions),
        ],
    )


def _sample(record: FittedSequence) -> list[Block | None]:
    if record.sample_text is not None:
        return [Excerpt("Text written by the model", record.sample_text)]
    if record.sample_clip is None:
        return []
    samples, rate = record.sample_clip.samples[:MOST_SAMPLES], record.sample_clip.rate
    caption = f"{len(samples) / rate:.1f} seconds at {rate:,} Hz, drawn one sample at a time."
    recording = Recording("Listen", caption, samples, rate)
    return [_spectrogram_chart(recording), recording]


def _spectrogram_chart(recording: Recording) -> Chart:
    def draw(axes: Axes) -> None:
        samples = recording.samples
        extent = (0, max(len(samples), 1) / recording.rate, 0, recording.rate / 2)
        look = {"cmap": tint(BLUE), "vmin": -DECIBELS, "vmax": 0, "interpolation": "none", "aspect": "auto"}
        axes.imshow(spectrogram(samples), origin="lower", extent=extent, **look)  # type: ignore[arg-type]
        axes.set(xlabel="seconds", ylabel="frequency (Hz)")
        axes.grid(False)

    caption = "Stronger colour is louder. A steady pitch shows as level stripes, and noise as an even haze."
    return Chart("spectrogram", "Spectrogram of its sound", caption, draw)


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """(frequencies, slices), in decibels below the loudest."""
    padded = np.pad(samples, (0, max(WINDOW - len(samples), 0)))
    slices = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[:: len(padded) // MOST_SLICES + 1]
    power = np.abs(np.fft.rfft(slices * np.hanning(WINDOW))).T ** 2
    return np.rint(10 * np.log10(power / (power.max() or 1) + 1e-12))
