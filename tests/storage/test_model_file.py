"""The model file comes back whole, or is refused."""

import dataclasses
import io
import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors
import safetensors.numpy

import downslope
from downslope import InputError, storage
from downslope.api.loading import load_record
from downslope.cli import main
from downslope.reading import Column
from downslope.storage import container
from downslope.tabular.fitted.record import FittedTable

SAMPLES = Path(__file__).parents[1] / "formats" / "1"
KINDS = {"regressor": "table", "classifier": "table", "line": "line", "text": "sequence", "audio": "sequence"}


def sample(name):
    return load_record(SAMPLES / f"{name}.downslope")


def taken_apart(data):
    file = io.BytesIO(data)
    return container.unpack(container.read_header(file, "sample"), file)[1:]


def plain(value):
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return [plain(item) for item in value] if isinstance(value, tuple) else value


@pytest.mark.parametrize("name", KINDS)
def test_a_record_comes_back_whole(name):
    record = sample(name)
    loaded = storage.loads(storage.dumps(KINDS[name], record), KINDS[name], type(record))
    np.testing.assert_equal(plain(loaded), plain(record))


def test_labels_keep_their_types_and_a_transposed_array_its_values():
    record = sample("classifier")
    folds = record.validation.fold_map.T.copy().T
    for labels in (False, True), (0, 1), (0.5, 1.0), ("1", "é\U0001f600"):
        changed = dataclasses.replace(
            record,
            objective=dataclasses.replace(record.objective, classes=labels),
            validation=dataclasses.replace(record.validation, fold_map=folds),
        )
        loaded = storage.loads(storage.dumps("table", changed), "table", FittedTable)
        assert repr(loaded.objective.classes) == repr(labels)
        np.testing.assert_array_equal(loaded.validation.fold_map, folds)


def test_tensors_have_names_and_long_lists_stay_out_of_the_header(tmp_path):
    record = sample("line")
    wordy = Column("y", "category", tuple(f"{'label ' * 20}{number}" for number in range(20_000)))
    storage.save(tmp_path / "m", "line", dataclasses.replace(record, target=wordy))
    assert int.from_bytes((tmp_path / "m").read_bytes()[:8], "little") < 5_000
    assert load_record(tmp_path / "m").target == wordy
    with safetensors.safe_open(tmp_path / "m", "numpy") as file:
        np.testing.assert_array_equal(file.get_tensor("trend.weights"), record.trend.weights)


def test_a_format_1_header_too_large_for_safetensors_opens(tmp_path):
    data = (SAMPLES / "line.downslope").read_bytes()
    length = int.from_bytes(data[:8], "little")
    header = json.loads(data[8 : 8 + length])
    header["__metadata__"]["padding"] = " " * 100_000_001
    text = json.dumps(header).encode()
    (tmp_path / "m").write_bytes(len(text).to_bytes(8, "little") + text + data[8 + length :])
    assert downslope.load(tmp_path / "m").intercept == sample("line").intercept


def test_any_cut_or_changed_byte_is_refused():
    record = sample("line")
    whole = storage.dumps("line", record)
    flipped = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [whole[:length] for length in range(0, len(whole), 7)] + flipped:
        with pytest.raises(InputError):
            storage.loads(damaged, "line", type(record))


@pytest.mark.parametrize("name", KINDS)
def test_a_wrong_shape_or_type_is_refused_even_under_a_right_checksum(name):
    kind, record = KINDS[name], sample(name)
    document, tensors = taken_apart(storage.dumps(kind, record))
    damages = [(document | {key: [[]]}, tensors) for key in document]
    for key, array in tensors.items():
        if key != container.DOCUMENT:
            damages += [
                (document, tensors | {key: each})
                for each in (
                    np.zeros((), array.dtype),
                    array * 1.0 if array.dtype == bool else array != array,
                )
            ]
        if "weights" in key and key.endswith(("_0", "dense", "weights")):
            damages.append((document, tensors | {key: np.ascontiguousarray(array[..., :1].repeat(3, -1))}))
    for damaged_document, damaged_tensors in damages:
        with pytest.raises(InputError, match="damaged"):
            storage.loads(container.pack(kind, damaged_document, damaged_tensors), kind, type(record))


def test_the_command_names_the_damage_and_exits_2(tmp_path, capsys):
    document, tensors = taken_apart(storage.dumps("table", sample("regressor")))
    (tmp_path / "m").write_bytes(container.pack("table", document, tensors | {"inputs.low": np.zeros(3)}))
    assert main(["report", str(tmp_path / "m")]) == 2
    assert "inputs.low should be float[inputs]" in capsys.readouterr().err


def test_a_newer_format_or_another_kind_is_named(monkeypatch):
    record = sample("line")
    with pytest.raises(InputError, match="holds a line model"):
        storage.loads(storage.dumps("line", record), "table", FittedTable)
    with monkeypatch.context() as future:
        future.setattr(container, "VERSION", container.VERSION + 1)
        data = storage.dumps("line", record)
    with pytest.raises(InputError, match="newer downslope"):
        storage.loads(data, "line", type(record))


@pytest.mark.parametrize("name", ["regressor", "classifier"])
def test_a_pickle_names_nothing_private(name):
    model = downslope.load(SAMPLES / f"{name}.downslope").set_params(n_jobs=1)
    data = pickle.dumps(model)
    words = [argument for _, argument, _ in pickletools.genops(data) if isinstance(argument, str)]
    assert [word for word in words if "downslope" in word] == ["downslope"]
    rows = pd.DataFrame(json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["rows"])
    restored = pickle.loads(data)
    np.testing.assert_array_equal(restored.predict(rows), model.predict(rows))
    assert (restored.get_params(), restored.summary()) == (model.get_params(), model.summary())
