"""The demo, on one note of its melody."""

import numpy as np
import soundfile

from downslope.demos import audio_alphabet, run_demo


def test_letters_lose_to_values_and_nothing_beats_the_noise(tmp_path, monkeypatch):
    monkeypatch.setattr(audio_alphabet, "MELODY", (262,))
    monkeypatch.setattr(audio_alphabet, "STEPS", 200)
    page, path = run_demo("audio-alphabet", tmp_path)
    large, tiny, control, default = (float(headline.value) for headline in page.headlines)
    noise = np.log(0.001 * 2**15 * np.sqrt(2 * np.pi * np.e))
    assert large > tiny > max(control, default) > min(control, default) > noise
    assert "rare_letters" in [finding.kind for finding in page.findings]
    letters = np.unique(soundfile.read(tmp_path / "audio-alphabet.wav")[0])
    assert f"alphabet of {len(letters):,}" in page.verdict[0]
    assert path.read_text(encoding="utf-8").count("<audio") == 5
