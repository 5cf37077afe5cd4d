"""Time limits, Ctrl-C, checkpoints, clusters, packs, and being a guest in someone's process."""

import _thread
import multiprocessing
import os
import socket
import threading
import time

import jax
import numpy as np
import pytest

import downslope
from downslope import InputError
from downslope.cores import single_threaded_blas
from downslope.descent import programs
from downslope.search import runner, workers
from downslope.tabular import trainer

ENDLESS = 10**8  # steps that no test could wait for


def interrupt_after(seconds):
    threading.Timer(seconds, _thread.interrupt_main).start()


def test_a_time_limit_gives_a_usable_model_and_says_what_was_cut(regressor, curved):
    X, y = curved()
    regressor().fit(X, y)  # compiled
    model = regressor(steps=ENDLESS, time_limit=1.0).fit(X, y)
    assert model.findings_[0].kind == "time_limit"
    assert model.score(X, y) > 0.8


def test_a_generous_time_limit_changes_nothing(regressor, curved):
    X, y = curved()
    np.testing.assert_array_equal(
        regressor(time_limit=1e4).fit(X, y).predict(X), regressor().fit(X, y).predict(X)
    )


def test_ctrl_c_leaves_a_usable_model_and_a_working_process(regressor, curved):
    X, y = curved()
    before = regressor().fit(X, y).predict(X)
    model = regressor(steps=ENDLESS, schedule="constant")
    interrupt_after(1.0)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.score(X, y) > 0.8
    np.testing.assert_array_equal(regressor().fit(X, y).predict(X), before)


def test_ctrl_c_on_the_command_line_saves_and_exits_130(run, curved):
    X, y = curved()
    X.assign(y=y).to_csv("t.csv", index=False)
    run("fit t.csv --target y --out warm.downslope")
    interrupt_after(1.0)
    status, out, _ = run(
        f"fit t.csv --target y --hidden 16 --bins 3 --steps {ENDLESS} --schedule constant --effort fast"
    )
    assert status == 130
    assert "Ctrl-C cut the search short" in out
    assert downslope.load("t.downslope").score(X, y) > 0.8


def test_checkpoints_resume_to_the_same_model_and_never_mix(regressor, curved, tmp_path):
    X, y = curved()
    unbroken = regressor().fit(X, y).predict(X)
    regressor(checkpoint=tmp_path).fit(X, y)
    lost, damaged, *kept = sorted(tmp_path.iterdir())
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:-9])

    resumed = regressor(checkpoint=tmp_path).fit(X, y)
    assert f"Took {len(kept)} finished fits" in resumed.notes_[-1]
    np.testing.assert_array_equal(resumed.predict(X), unbroken)
    for settings, target in (
        ({}, y.mask(y.index == 0, 0)),
        ({"learning_rate": 0.01}, y),
        ({"random_state": 1}, y),
    ):
        reused = regressor(checkpoint=tmp_path, **settings).fit(X, target)
        np.testing.assert_array_equal(reused.predict(X), regressor(**settings).fit(X, target).predict(X))


def test_a_pack_that_was_saved_in_part_resumes_to_the_same_model(classifier, curved, tmp_path):
    X, y = curved()
    model = classifier(hidden=[(4,), (8,), (16,)], checkpoint=tmp_path)
    unbroken = model.fit(X, y > 0.7).cv_results_["mean_test_score"]
    min(tmp_path.iterdir()).unlink()
    np.testing.assert_array_equal(model.fit(X, y > 0.7).cv_results_["mean_test_score"], unbroken)
    assert model.notes_[-1].startswith(("Took 13", "Took 12"))  # of 4 packs of 3, and 4 baselines


def test_a_network_trained_in_another_pack_is_not_resumed(regressor, curved, tmp_path):
    X, y = curved()
    regressor(learning_rate=[0.02, 50], steps=1600, checkpoint=tmp_path).fit(X, y)
    fresh, reused = (regressor(learning_rate=[0.02], steps=1600, checkpoint=at) for at in (None, tmp_path))
    np.testing.assert_array_equal(reused.fit(X, y).predict(X), fresh.fit(X, y).predict(X))


@pytest.mark.parametrize(("accelerator", "members"), [(False, 4), (True, 8 * 4)])
def test_packs_agree_with_single_networks(regressor, curved, monkeypatch, accelerator, members):
    X, y = curved()
    model = regressor(hidden=[(4,), (16,)], learning_rate=[0.01, 1000], steps=[100, 200])
    with monkeypatch.context() as unpacked:
        unpacked.setattr(trainer, "MOST_ON_CPU", 1)
        single = model.fit(X, y).cv_results_["mean_test_score"], model.predict(X)
    sizes, train = [], trainer.TableTrainer.train
    monkeypatch.setattr(workers, "has_accelerator", lambda: accelerator)
    monkeypatch.setattr(
        trainer.TableTrainer,
        "train",
        lambda self, pack, *rest: sizes.append(len(pack)) or train(self, pack, *rest),
    )
    packed = model.fit(X, y).cv_results_["mean_test_score"], model.predict(X)
    assert max(sizes) == members
    for one, other in zip(single, packed, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-3)


@pytest.mark.parametrize("classify", [False, True])
def test_the_linear_baseline_is_the_same_on_an_accelerator(
    regressor, classifier, curved, monkeypatch, classify
):
    X, y = curved()
    model, y = (classifier(), y > 0.7) if classify else (regressor(), y)
    expected = model.fit(X, y).baselines_
    monkeypatch.setattr(workers, "has_accelerator", lambda: True)
    assert model.fit(X, y).baselines_ == pytest.approx(expected, rel=1e-3)
    assert expected["linear"] < 0.9 * expected["constant"]


def test_a_cluster_gives_the_local_model_even_when_a_worker_is_killed(regressor, curved, tmp_path):
    from distributed import LocalCluster

    X, y = curved()
    settings = {"restarts": 8, "steps": 1000}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        victim, killed_at = cluster.workers[0].pid, []

        def kill_midway():
            while len(list(tmp_path.glob("*.trial"))) < 3:
                time.sleep(0.005)
            os.kill(victim, 9)
            killed_at.append(len(list(tmp_path.glob("*.trial"))))

        threading.Thread(target=kill_midway, daemon=True).start()
        remote = regressor(**settings, scheduler=cluster.scheduler_address, checkpoint=tmp_path).fit(X, y)
    assert killed_at[0] < len(list(tmp_path.iterdir()))
    np.testing.assert_array_equal(remote.predict(X), regressor(**settings).fit(X, y).predict(X))


def test_an_unreachable_scheduler_is_named(regressor, curved, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:  # ours, and not listening
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            regressor(scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}").fit(*curved())


def test_fitting_prints_nothing_and_leaves_global_settings_alone(regressor, curved, capfd):
    from threadpoolctl import threadpool_info

    before = dict(jax.config.values), np.geterr(), threadpool_info()
    regressor().fit(*curved())
    assert (dict(jax.config.values), np.geterr(), threadpool_info()) == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_an_error_not_a_hang(regressor, curved):
    model = regressor().fit(*curved())

    def child():
        with pytest.raises(RuntimeError, match="forked"):
            model.fit(*curved())

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(30)
    assert process.exitcode == 0


def test_programs_are_shared_and_the_oldest_are_let_go(monkeypatch):
    from functools import lru_cache

    monkeypatch.setattr(programs, "_slot", lru_cache(2)(programs._slot.__wrapped__))
    first, *_ = (programs.compiled(jax.numpy.sum, (), np.zeros(size, "f4")) for size in (1, 2))
    assert programs.compiled(jax.numpy.sum, (), np.ones(1, "f4")) is first
    for size in (3, 4):
        programs.compiled(jax.numpy.sum, (), np.zeros(size, "f4"))
    assert programs.compiled(jax.numpy.sum, (), np.ones(1, "f4")) is not first


def test_a_time_limit_holds_when_every_worker_has_vanished(regressor, curved, monkeypatch):
    from distributed import LocalCluster

    X, y = curved()
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        run = runner.Runner.run
        monkeypatch.setattr(
            runner.Runner, "run", lambda *given, **named: (cluster.scale(0), run(*given, **named))
        )
        monkeypatch.setattr(runner, "PATIENCE_SECONDS", 1e9)
        model = regressor(scheduler=cluster.scheduler_address, steps=ENDLESS, time_limit=1.0).fit(X, y)
    assert model.findings_[0].kind == "time_limit"
    assert np.isfinite(model.predict(X)).all()


def test_blas_threads_come_back_after_fits_that_overlap():
    from threadpoolctl import threadpool_info, threadpool_limits

    def threads():
        return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), single_threaded_blas(), single_threaded_blas()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before


@pytest.mark.parametrize("accelerator", [False, True])
def test_an_accelerator_multiplies_in_full_precision(monkeypatch, accelerator):
    def square(matrix):
        seen.append(jax.default_matmul_precision.value)
        return matrix @ matrix

    seen = []
    monkeypatch.setattr(programs, "has_accelerator", lambda: accelerator)
    programs.compiled(square, (), np.eye(2, dtype="f4"))
    assert seen == ["float32" if accelerator else None]
