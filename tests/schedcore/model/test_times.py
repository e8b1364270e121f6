import pytest

from schedcore.model import times


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("90s", 90), ("1h30m", 5400), ("1.5m", 90), ("250ms", 0.25)])
def test_durations(text, seconds):
    assert times.parse_duration(text) == seconds


@pytest.mark.parametrize(("text", "nanoseconds"), [("-1.5us", -1500), ("+1m1ns", 60_000_000_001), ("-0", 0)])
def test_a_go_duration_is_exact_and_may_have_a_sign(text, nanoseconds):
    assert times.parse_go_duration(text) == nanoseconds


@pytest.mark.parametrize("text", ["", "5", "-5m", "5 m", "1d", "9999999999h"])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        times.parse_duration(text)


@pytest.mark.parametrize(("text", "hours"), [("1d", 24), ("1.5d", 36), ("2d12h30m", 60.5), ("0d", 0)])
def test_our_own_durations_take_days(text, hours):
    assert times.seconds_of(text) == hours * 3600


@pytest.mark.parametrize("text", ["d", "-1d", "1d-1h", "1d5", "1h1d", "999999d"])
def test_bad_days_are_refused(text):
    with pytest.raises(ValueError, match=f"{text!r} is not a duration"):
        times.seconds_of(text)
