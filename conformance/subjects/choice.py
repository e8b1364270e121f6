"""The subject that a run's settings name."""

from conformance.settings import Settings
from conformance.subjects.embedded import Schedcore
from conformance.subjects.foreign import Foreign
from conformance.subjects.subject import Subject


def subject_of(settings: Settings) -> Subject:
    return Foreign(settings) if settings.is_foreign else Schedcore()
