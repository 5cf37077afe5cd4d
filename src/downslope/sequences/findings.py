"""What a person should know about a sequence model's run."""

from downslope.diagnosis import diagnose_history
from downslope.findings import Finding
from downslope.sequences.alphabets import Sound
from downslope.sequences.record import FittedSequence

FEW_SIGHTINGS = 20


def findings_of(record: FittedSequence) -> tuple[Finding, ...]:
    alphabet, name = record.alphabet, record.symbol_name
    beats_counting = record.validation_loss < record.baseline_loss
    findings = [
        finding
        for finding in diagnose_history(record.history)
        # Audio starts from a linear predictor, and a resumed run from its model: a flat curve may be good.
        if not (beats_counting and finding.kind in ("stalled", "too_slow") and _starts_well(record))
    ]
    if not beats_counting:
        findings.append(
            Finding(
                "nothing_learned",
                f"The network predicts held-out {name}s no better than counting which follows which "
                f"({record.validation_loss:.3f} nats against {record.baseline_loss:.3f}).",
                "Give it more data or more time, unless the data is random.",
            )
        )
    sightings = record.training_symbols / alphabet.size
    if isinstance(alphabet, Sound) and alphabet.letters is not None and sightings < FEW_SIGHTINGS:
        findings.append(
            Finding(
                "rare_letters",
                f"Each of the {alphabet.size:,} letters occurs {sightings:.1f} times on average, "
                "and what is learned about one says nothing about its neighbours.",
                "Leave out the letters option, so that the network reads each sample's value.",
            )
        )
    return tuple(findings)


def _starts_well(record: FittedSequence) -> bool:
    return bool(record.earlier_steps) or record.alphabet.is_waveform
