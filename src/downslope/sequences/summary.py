"""A sequence model's run in plain words, for the command and the report."""

from downslope.sequences.record import FittedSequence

ENDINGS = {
    "steps": "Training ran its planned course.",
    "patience": "Training stopped early, because the held-out loss no longer fell.",
    "time_limit": "Training used the time allowed, with the schedule fitted to it.",
    "interrupted": "Training was cut short; this is the best model up to then.",
    "diverged": "Training diverged; this is the best model from before it did.",
}


def summarize(record: FittedSequence) -> list[str]:
    """Sentences: the result, what was trained, and how the run ended."""
    history, shape, name = record.history, record.shape, record.symbol_name
    steps = record.steps_taken
    passes = steps * shape.batch * shape.window / record.training_symbols
    verdict = "better than" if record.validation_loss < record.baseline_loss else "no better than"
    resumed = f", after {record.earlier_steps:,} in earlier runs" if record.earlier_steps else ""
    return [
        f"The held-out loss is {record.validation_loss:.3f} nats per {name}, {verdict} the "
        f"{record.baseline_loss:.3f} from counting which {name} follows which.",
        f"A recurrent network of {shape.hidden} units ({record.weight_count:,} weights) took {steps:,} steps "
        f"in {record.seconds:.0f} seconds{resumed}: {passes:.2f} passes over {record.training_symbols:,} "
        f"{name}s, with {record.held_out_symbols:,} more held out.",
        f"{ENDINGS[history.stop_reason]} The weights kept are those of step {history.best_step:,}.",
    ]
