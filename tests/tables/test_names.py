from hypothesis import given, settings
from hypothesis import strategies as st

from hgsfi_dist.data.names import aliases, find_name
from hgsfi_dist.expression.parsing import RESERVED_NAMES, names_in


def test_names_stay_where_they_can():
    columns = ["E", "I", "gamma", "größe", "lambda", "exp", "pi", "wind speed (m/s)", "2024", "µ", "%"]
    expected = ("E", "I", "gamma", "größe", "lambda_", "exp_", "pi_", "wind_speed_m_s", "x_2024", "\u03bc", "x")
    assert aliases(columns) == expected


def test_an_alias_never_takes_another_columns_name():
    assert aliases(["a b", "a_b", "a-b", "a_b"]) == ("a_b_2", "a_b", "a_b_3", "a_b_4")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text(max_size=4) | st.sampled_from(["x", "x²", "x2", "if", "None", "ﬁ", "fi", "log"]), min_size=1))
def test_python_reads_every_alias_as_itself(columns):
    names = aliases(columns)
    assert names_in(" + ".join(names)) == names
    assert not RESERVED_NAMES & set(names)


def test_an_exact_name_beats_a_loose_one():
    assert find_name("T", ["t", "T"], "key") == 1
    assert find_name("wind_speed", ["t", "wind speed"], "key") == 1
