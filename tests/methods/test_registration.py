from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polarface import detect
from polarface.imaging.aligned import FRAME
from polarface.imaging.pose import Pose
from polarface.methods.elastic import ElasticMatcher

MATCHER = ElasticMatcher()
shifts = st.floats(-0.05, 0.05)
errors = st.builds(Pose, shifts, shifts, st.floats(0.95, 1.05), st.floats(-3, 3))


@pytest.fixture(scope="module")
def faces(picture):
    """Two photos of one person, and one of another."""
    return [detect(picture(*each), method="elastic")[0] for each in ((1, 0), (1, 1), (2, 0))]


def variants(face, aligned, enrolled):
    """Return the poses tried for `aligned`, and their similarities with `enrolled`."""
    template = MATCHER.template(MATCHER.describe(enrolled))
    face = replace(face, aligned=aligned, pose=replace(face.pose, yaw=0))
    tried = MATCHER.variants(face, MATCHER.describe(aligned), template, None)
    return [each.pose for each in tried], MATCHER.compare(tried, template)[:, 0]["similarity"]


@settings(max_examples=20)
@given(error=errors)
def test_registration_undoes_an_error_in_the_pose(faces, error):
    enrolled = replace(faces[0].aligned, yaw=0)

    (pose, _), _ = variants(faces[0], enrolled.moved(error), enrolled)

    left = error.then(pose.seen_from(FRAME.pose))
    assert (left.x, left.y, left.unit) == pytest.approx((0, 0, 1), abs=0.02)
    assert left.rotation == pytest.approx(0, abs=1)


def test_it_raises_the_similarity_of_the_right_person_only(faces):
    enrolled, *probes = faces
    error = Pose(0.05, -0.05, 1.08, 5)

    right, wrong = (variants(x, x.aligned.moved(error), enrolled.aligned)[1] for x in probes)

    assert right[0] > right[1] + 0.02
    assert wrong[0] < wrong[1] + 0.02


def test_faces_behind_the_same_wire_are_not_registered(faces):
    rows, columns = np.indices(FRAME.shape)
    wire = ((rows + columns) % 16 < 2) | ((rows - columns) % 16 < 2)
    first, _, other = (
        replace(each.aligned, grey=np.where(wire, np.float32(0.05), each.aligned.grey), yaw=0)
        for each in faces
    )

    assert variants(faces[2], other, first)[0] == [FRAME.pose]
