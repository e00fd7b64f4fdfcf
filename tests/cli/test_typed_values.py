"""Numbers and names as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from thew.cli.main import _parse
from thew.cli.parsing import UsageError
from thew.solver.errors import ThewError, matching, rounded
from thew.solver.files import typed_numbers
from thew.solver.files.typed_numbers import COUNT, METRES, MINUTES, RATIO, SECONDS, SPEED, read_number

QUANTITIES = [each for each in vars(typed_numbers).values() if isinstance(each, typed_numbers.Quantity)]


@pytest.mark.parametrize(
    ("quantity", "value", "spellings"),
    [
        (METRES, 0.6, ["0.6", "0,6", ",6", "0,600", "60cm", "60 CM", "600mm", "0,6m", "0.6 Metres", "\uff16\uff10cm"]),
        (METRES, 1.8288, ["6ft", "6'", "6 feet", "72in", '72"', "2yd"]),
        (METRES, 1.778, ["5'10\"", "5'10", "5ft 10in", "5\u203210\u2033", "5\u2019 10\u201d", "5'10''"]),
        (METRES, 1.8, ["1m80", "1m 80cm"]),
        (
            COUNT,
            4e6,
            ["4M", "4m", "4,000,000", "4.000.000", "4 000 000", "4\u202f000\u202f000", "4'000'000", "4_000_000"],
        ),
        (COUNT, 4e6, ["4e6", "4000k", "4 million", "40,00,000"]),
        (COUNT, 4_100_000, ["4.1M", "4,1M"]),
        (COUNT, 1500, ["1,500", "1.5k"]),
        (RATIO, 1234.5, ["1,234.5", "1.234,5", "1234,5"]),
        (RATIO, -0.05, ["-5%", "\u22120,05", "-5,0e-2"]),
        (SECONDS, 90, ["90s", "1,5min", "1min30", "1m 30s"]),
        (MINUTES, 90, ["90m", "1h30", "1.5 hours", "5400s"]),
        (SPEED, 2.5, ["9km/h", "2,5 m/s"]),
    ],
)
def test_spellings(quantity, value, spellings):
    assert [read_number(each, quantity) for each in spellings] == pytest.approx([value] * len(spellings), rel=1e-12)


@pytest.mark.parametrize(
    ("quantity", "text", "why"),
    [
        (METRES, "1,750", "ambiguous.*write 1750 or 1.750"),
        (COUNT, "1,500M", "ambiguous"),
        (METRES, "60kg", '"kg" is not one of its units'),
        *((METRES, text, "cannot read.*60cm") for text in ("", "tall", "1,2,3", "1m8", "10in5ft", "6 7", "--6", "1-2")),
    ],
)
def test_refusals_say_why(quantity, text, why):
    with pytest.raises(ThewError, match=why):
        read_number(text, quantity)


@given(st.text("0123456789.,_'\" e-+mkft%\u0663\u00b2", max_size=12), st.sampled_from(QUANTITIES))
def test_any_text_is_a_number_or_a_thew_error(text, quantity):
    try:
        assert isinstance(read_number(text, quantity), float)
    except ThewError as error:
        assert text in str(error)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("animate f.glb -o x --height 60cm --samples 4M --fps 30fps", "--height 0.6 --samples 4000000 --fps 30"),
        ("animate f.glb -o x --height 5 ft 10 in --seconds 1 min", "--height 1.778 --seconds 60"),
        ("Train c -o x --device CPU --learner ES --crouch 50% --minutes 1h", "--learner es --crouch 0.5 --minutes 60"),
        ("play r -o x --gait Trot --speed -0,5 --heading -30\u00b0", "--gait trot --speed -0.5 --heading -30"),
        ("play r -o x --height 30cm --distance=1,2m", "--height 0.3 --distance 1.2"),
        ("bake r -o x t --onto Deform --root-motion In_Place", "t --onto deform --root-motion in-place"),
        (
            "bake r -o x t --range 500ms inf --tolerance 0,5% --start-frame 1,001",
            "t --range 0.5 inf --tolerance 0.5 --start-frame 1001",
        ),
        ("eval r --episodes 100 --slopes 5% 8 %", "--episodes 100 --slopes 0.05 0.08"),
        ("sample Biped -o x", ""),
    ],
)
def test_options(typed, plain):
    words = typed.split()
    assert _parse(words) == _parse([*(each.lower() for each in words[:4]), *plain.split()])


def test_an_option_says_what_it_wants(capsys):
    with pytest.raises(UsageError, match=r"--height.*ambiguous"):
        _parse(["rig", "f.glb", "-o", "x", "--height", "1,750"])
    with pytest.raises(UsageError, match=r"\(0% to 100%\), not \"5\""):
        _parse(["eval", "r", "--slopes", "5", "8"])
    assert _parse(["train", "c", "-o", "x", "--samples", "500.000"]).samples == 500
    assert "write 500k" in capsys.readouterr().err


def test_a_name_matches_in_any_case_unless_two_do():
    assert matching("armature", "my rig", ["My_Rig", "Other"]) == "My_Rig"
    assert matching("armature", "rig", ["Rig", "rig"]) == "rig"
    with pytest.raises(ThewError, match='could be any of "Rig", "rig"'):
        matching("armature", "RIG", ["Rig", "rig"])


@pytest.mark.parametrize(
    ("value", "digits", "text"),
    [
        (13641, 3, "13,600"),
        (123.4, 2, "120"),
        (1.8, 3, "1.8"),
        (-2.04e-5, 2, "-0.00002"),
        (0, 2, "0"),
        (1e99, 2, "1e+99"),
    ],
)
def test_a_number_in_a_message_is_written_as_a_person_would(value, digits, text):
    assert rounded(value, digits) == text
