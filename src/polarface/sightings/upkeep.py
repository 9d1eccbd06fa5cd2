"""Keeping a store and its gallery in step."""

from polarface.arrays import Numbers
from polarface.sightings import uploads
from polarface.sightings.guesses import groups
from polarface.sightings.guesses.guesser import Guesser, pending
from polarface.sightings.names import resolve
from polarface.sightings.teaching import MOST_EXAMPLES, Teacher
from polarface.workers.base import Progress, no_progress

SLACK = 0.005
"""An answer waits until no more than this share of the faces may have an outdated guess."""
SECONDS_AFTER_A_CHANGE = 0.5
"""And after a change to the gallery, it searches for at least this long."""
_GROUPED_AT_ONCE = 1000  # faces; each takes about 50 KB meanwhile
_GROUPED_IN_A_STEP = 150


def follow_gallery(guesser: Guesser, teacher: Teacher | None = None) -> bool:
    """Bring the examples of both up to date, and return whether they were not. Searches nothing."""
    uploads.expire(guesser.store)
    if guesser.is_current():
        return False
    (teacher or Teacher(guesser)).align()
    guesser.follow()
    return True


def update_guesses(
    guesser: Guesser, slack: float = SLACK, progress: Progress = no_progress
) -> None:
    has_changed = follow_gallery(guesser)
    guesser.settle(slack, SECONDS_AFTER_A_CHANGE * has_changed, progress)
    while follow_gallery(guesser):  # it changed meanwhile
        guesser.settle(slack, progress=progress)


def teach(guesser: Guesser, tagged: Numbers) -> None:
    """After a tag. A face that was tagged by itself is beyond doubt, even if it is a twin's."""
    guesser.describe(tagged)
    teacher = Teacher(guesser)
    teacher.choose(trusted=tagged.tolist() if len(tagged) == 1 else ())
    if not guesser.is_current():
        teacher.align()


def learn_imported_names(guesser: Guesser, progress: Progress) -> None:
    """After a scan, which also completes every guess."""
    teacher = Teacher(guesser)
    teacher.choose(most=MOST_EXAMPLES)
    follow_gallery(guesser, teacher)
    update_guesses(guesser, 0, progress)


def take_a_step(guesser: Guesser) -> int:
    """Search or group for a few seconds at most, and return how many faces are left."""
    follow_gallery(guesser)
    with guesser.store.reading() as contents:
        stale = pending(contents)
    if stale:
        guesser.settle(1, SECONDS_AFTER_A_CHANGE)
    elif _ungrouped(guesser):
        list(groups.group_batch(guesser, _GROUPED_IN_A_STEP))
    with guesser.store.reading() as contents:
        stale = pending(contents)
    return stale or _ungrouped(guesser)


def update_groups(guesser: Guesser, progress: Progress = no_progress) -> None:
    count = _ungrouped(guesser)
    batches = (
        groups.group_batch(guesser, _GROUPED_AT_ONCE) for _ in range(0, count, _GROUPED_AT_ONCE)
    )
    for _ in progress((id for batch in batches for id in batch), count):
        pass


def _ungrouped(guesser: Guesser) -> int:
    with guesser.store.reading() as contents:
        return len(groups.ungrouped(contents, resolve(contents)))
