"""The API's latest results, so that a count and then its exports count and outline once."""

import threading
from collections.abc import Hashable
from contextlib import suppress

from cachetools import TTLCache

from counting.core.record import JobRecord

MOST_DOTS, KEPT_SECONDS = 50_000, 300


def _weight(record: JobRecord) -> int:
    """A count's densities take as much memory as 1,000 outlined dots."""
    return 1000 + sum(len(one.objects or ()) for one in record.photos[0].detections.values())


class RecentCounts:
    def __init__(self) -> None:
        self._records = TTLCache[Hashable, JobRecord](MOST_DOTS, KEPT_SECONDS, getsizeof=_weight)
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> JobRecord | None:
        with self._lock:
            return self._records.get(key)

    def keep(self, key: Hashable, record: JobRecord) -> None:
        with self._lock, suppress(ValueError):  # one that is too large to keep
            self._records[key] = record

    def forget_old(self) -> None:
        with self._lock:
            self._records.expire()
