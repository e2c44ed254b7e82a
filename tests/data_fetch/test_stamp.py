from datetime import UTC, datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from data_fetch.lastfm import stamp

ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=-9, minutes=-30))])


@given(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=ZONES))
def test_a_time_is_written_in_utc_to_the_second(time):
    in_utc = time.astimezone(UTC) if time.tzinfo else time
    assert stamp(time) == f"{in_utc.isoformat()[:19]}Z"
