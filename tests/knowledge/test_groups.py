import ctypes
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import InputError, fit_formula
from tests.knowledge.support import offered, searcher, table
from tests.naive import evaluate

MEASURED = Path(__file__).parents[3] / "shared/data/measured"
HEIGHTS = {"s1": 2.0, "s2": 3.5, "s3": 4.1, "s4": 5.2, "*/ s5": 2.7, "s6": 6.0}


def decays(heights, rows, seed=0):
    frame = table(rows * len(heights), seed, t=(0, 5)).assign(subject=np.repeat(list(heights), rows))
    clean = frame.subject.map(heights) * np.exp(-0.7 * frame.t)
    return frame, clean + np.random.default_rng(seed + 1).normal(0, 0.02, len(frame))


@pytest.fixture(scope="module")
def model():
    return searcher(group="subject").fit(*decays(HEIGHTS, 12))


def test_the_search_decides_which_constants_differ(model):
    constants = model.constants_
    own, shared = constants[constants.group.notna()], constants[constants.group.isna()]
    assert own.name.nunique() == len(shared) == 1
    assert (abs(own.value - own.group.map(HEIGHTS)) < 4 * own.standard_error).all()
    assert abs(shared.value.item()) == pytest.approx(0.7, abs=0.01)
    assert "Constants by subject" in model.summary()


def test_the_formula_and_the_table_of_constants_give_the_predictions(model):
    frame, own = decays(HEIGHTS, 3, 5)[0], model.constants_.dropna(subset="group")
    values = {own.name.iloc[0]: frame.subject.map(own.set_index("group").value), "t": frame.t}
    np.testing.assert_allclose(evaluate(model.formula_, values), pickle.loads(pickle.dumps(model)).predict(frame))


def test_constants_and_errors_agree_with_a_fit_of_the_same_form(model):
    frame, target = decays(HEIGHTS, 12)
    fit = fit_formula("a*exp(-k*t)", frame.assign(y=target), target="y", group="subject", per_group=["a"])
    shared = model.constants_[model.constants_.group.isna()].iloc[0]
    assert (abs(shared.value), shared.standard_error) == pytest.approx(
        (fit.constants["k"], fit.standard_errors["k"]), 0.02
    )


def test_intervals_cover_new_rows_of_the_groups(model):
    frame, target = decays(HEIGHTS, 300, 7)
    low, high = model.predict_interval(frame)
    assert 0.88 < ((low < target) & (target < high)).mean() < 0.995


def test_a_new_group_is_refused_or_typical_or_fitted_from_a_few_rows(model):
    frame, target = decays({"new": 9.0}, 30, 3)
    with pytest.raises(InputError, match="subject 'new' was not seen"):
        model.predict(frame)
    typical = np.mean(list(HEIGHTS.values())) * np.exp(-0.7 * frame.t)
    np.testing.assert_allclose(model.predict(frame, typical=True), typical, rtol=0.05)
    extended = model.fit_groups(frame[:3], target[:3])
    assert extended.score(frame, target) > 0.999
    known = decays(HEIGHTS, 2)[0]
    np.testing.assert_array_equal(extended.predict(known), model.predict(known))


def test_the_exports_know_the_groups(model, tmp_path):
    frame, names = decays(HEIGHTS, 2)[0], {}
    exec(model.to_python(), names)
    np.testing.assert_allclose(names["predict"](frame.t, frame.subject), model.predict(frame))
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    (tmp_path / "model.c").write_text(model.to_c())
    subprocess.run(["cc", "-shared", "-fPIC", "model.c", "-o", "model.so", "-lm"], cwd=tmp_path, check=True)
    predict = ctypes.CDLL(str(tmp_path / "model.so")).predict
    predict.restype, labels = ctypes.c_double, model.model_.groups.labels
    found = [predict(ctypes.byref(ctypes.c_double(t)), labels.index(subject)) for t, subject in frame.values]
    np.testing.assert_allclose(found, model.predict(frame))


def test_groups_that_do_not_differ_share_every_constant():
    found = searcher(group="subject").fit(*decays(dict.fromkeys("abcdef", 3.3), 12))
    assert found.constants_.group.isna().all()
    assert "No constant differs by subject" in found.summary()


def test_a_peak_may_lie_elsewhere_in_each_group():
    frame, places = table(240, t=(0, 5)).assign(g=np.arange(240) % 6), np.array([1, 3.9, 2.2, 1.5, 3.1, 2.7])
    target = 3 * np.exp(-((frame.t - places[frame.g]) ** 2) / 0.2) + np.random.default_rng(1).normal(0, 0.02, 240)
    own = searcher(20_000, group="g").fit(frame, target).constants_.dropna(subset="group")
    np.testing.assert_allclose(own.value, places, atol=0.01)


def test_many_groups_of_three_rows_share_what_they_cannot_tell_alone():
    heights = dict(enumerate(np.random.default_rng(0).uniform(2, 6, 150)))
    found = searcher(20_000, group="subject").fit(*decays(heights, 3))
    assert found.constants_.group.nunique() == 150
    assert found.constants_.group.isna().sum() == 1
    assert found.model_.noise.sigma == pytest.approx(0.02, rel=0.15)


def test_a_needless_constant_gains_nothing_by_differing_a_little():
    random, labels = np.random.default_rng(100), np.arange(100).repeat(20)
    a, k, t = random.uniform(2, 6, 100), random.uniform(0.5, 1.5, 100), random.uniform(0, 5, 2000)
    target = a[labels] * np.exp(-k[labels] * t) + 0.3 + random.normal(0, 0.03, 2000)
    found = searcher(20_000, group="g").fit(pd.DataFrame({"t": t, "g": labels}), target).model_
    assert (len(found.constant_names), len(found.varying)) == (3, 2)


def test_all_that_a_user_knows_works_together():
    knowledge = {
        "template": "A*f(t)",
        "units": {"t": "h", "y": "mg/L"},
        "constraints": ["decreasing(t)", "between(0, 5.9)", "domain(t, 0, 24)"],
        "functions": ["decay(u) = exp(-u)"],
    }
    with pytest.warns(UserWarning, match=r"contradicts between"):
        found = searcher(group="subject", **knowledge).fit(*decays(HEIGHTS | {"s6": 7.0}, 12))
    own = found.constants_.dropna(subset="group")
    assert "A" in set(own.name)
    assert all(formula.startswith("A*") or formula[0].isdigit() for formula in offered(found))
    grid = pd.DataFrame({"t": np.linspace(0, 24, 99), "subject": "s6"})
    assert found.predict(grid).max() <= 5.9 + 1e-8


@pytest.mark.skipif(not MEASURED.is_dir(), reason="needs ../shared/data")
@pytest.mark.parametrize(
    ("name", "target", "group", "accepted"),
    [
        ("puromycin", "rate", "state", "Vm*conc/(K + conc)"),
        ("orange", "circumference", "Tree", "A/(1 + exp((m - age)/s))"),
        ("theoph", "conc", "Subject", "Dose*a*(exp(-ke*Time) - exp(-ka*Time))"),
    ],
)
def test_measured_tables_get_a_form_no_longer_than_the_accepted_one(name, target, group, accepted):
    frame = pd.read_csv(MEASURED / f"{name}.csv")
    inputs, values = frame.drop(columns=target), frame[target]
    theirs = searcher(1, group=group, settings={"start_formulas": [accepted]}).fit(inputs, values)
    ours = searcher(40_000, group=group).fit(inputs, values)
    assert ours.model_.description_length <= theirs.model_.description_length + 0.1
    assert len(ours.model_.varying)


def test_groups_of_one_row_cannot_pass_for_an_exact_fit():
    frame, target = decays(dict.fromkeys(range(30), 3.0), 1)
    with pytest.raises(InputError, match="every row has its own subject"):
        searcher(group="subject").fit(frame, target)
    found = searcher(3000, group="subject").fit(frame.assign(subject=frame.subject.clip(1)), target)
    assert found.model_.noise.sigma > 0.005
    assert not len(found.model_.varying)


def test_a_column_of_words_points_to_groups():
    with pytest.raises(InputError, match="name it with group="):
        searcher().fit(*decays(HEIGHTS, 3))
