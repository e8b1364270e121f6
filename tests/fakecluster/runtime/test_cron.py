import math
from datetime import UTC, datetime

import pytest

from fakecluster.runtime.cron import parse_schedule

BERLIN = "TZ=Europe/Berlin"


@pytest.mark.parametrize(
    ("schedule", "start", "following"),
    [
        ("*/20 9-17/8 * * *", "2026-01-01T09:20", "2026-01-01T09:40 2026-01-01T17:00"),
        ("50/5 23 31 DEC ?", "2026-01-01T00:00", "2026-12-31T23:50 2026-12-31T23:55 2027-12-31T23:50"),
        ("0 0 29 2 *", "2026-01-01T00:00", "2028-02-29T00:00 2032-02-29T00:00"),
        ("@weekly", "2026-01-01T00:00", "2026-01-04T00:00 2026-01-11T00:00"),
        ("@monthly", "2026-01-01T00:00", "2026-02-01T00:00 2026-03-01T00:00"),
        ("@every 90s", "2026-01-01T00:00:07.5", "2026-01-01T00:01:37 2026-01-01T00:03:07"),
        ("@every 1ms", "2026-01-01T00:00", "2026-01-01T00:00:01"),
        # With a day of the month and a weekday either is enough, and a star with a step is a restriction too.
        ("0 0 13 * fri", "2026-01-03T00:00", "2026-01-09T00:00 2026-01-13T00:00 2026-01-16T00:00"),
        ("0 0 */10 * mon", "2026-01-01T00:00", "2026-01-05T00:00 2026-01-11T00:00"),
        ("0 0 */1 * mon", "2026-01-01T00:00", "2026-01-05T00:00 2026-01-12T00:00"),
        # The clocks skip 02:30 on 29 March, and show it twice on 25 October.
        (f"{BERLIN} 30 2 * * *", "2026-03-28T00:00", "2026-03-28T01:30 2026-03-30T00:30"),
        (f"{BERLIN} 30 2 * * *", "2026-10-25T00:00", "2026-10-25T00:30 2026-10-25T01:30 2026-10-26T01:30"),
        (f"{BERLIN} 0 0 30 3 *", "2026-03-01T00:00", "2026-03-29T22:00"),
        ("TZ=Etc/GMT+12 @yearly", "0001-01-01T00:00", "0002-01-01T12:00"),
        ("CRON_TZ=Asia/Kathmandu @hourly", "2026-01-01T00:00", "2026-01-01T00:15 2026-01-01T01:15"),
    ],
)
def test_the_next_times(schedule, start, following):
    def seconds(text):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()

    moment = seconds(start)
    for expected in following.split():
        assert (moment := parse_schedule(schedule).after(moment)) == seconds(expected)


@pytest.mark.parametrize(("schedule", "start"), [("0 0 30 2 *", 0), (", * * 2 *", 0), ("@daily", 253_402_300_799)])
def test_no_next_time(schedule, start):
    assert parse_schedule(schedule).after(start) == math.inf
