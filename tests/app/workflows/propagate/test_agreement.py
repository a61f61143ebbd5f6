import numpy as np
import pytest

from app.workflows.propagate.agreement import Offer, Option, weigh
from model_zoo.geometry import Rig
from tests import studio
from tests.studio import CUP

CAMERAS = studio.cameras(4)
RIG = Rig([dict(enumerate(CAMERAS))])
ELSEWHERE = np.array([-0.6, -0.4, 0.2])


def offer(view, *options):
    return Offer([Option(studio.sighting(CAMERAS[view], view, place), *rest) for place, *rest in options])


def test_with_nothing_to_go_by_the_chances_stay():
    found = weigh([offer(0, (CUP, 0.6), (ELSEWHERE, 0.2)), offer(1), offer(2, (ELSEWHERE, 0.5))], None)
    assert found == [pytest.approx([0.6, 0.2]), [], pytest.approx([0.5])]


def test_two_views_that_agree_outvote_a_surer_one_in_any_order():
    offers = [offer(0, (CUP, 0.7)), offer(1, (CUP, 0.7)), offer(2, (ELSEWHERE, 0.8), (CUP, 0.1))]
    (first,), _, (wrong, right) = found = weigh(offers, RIG)
    assert first > 0.8 and right > 0.5 and wrong < 0.2
    assert weigh(offers[::-1], RIG)[::-1] == [pytest.approx(own) for own in found]


def test_a_place_gains_from_the_wearers_reach_only_if_every_camera_puts_it_there():
    offers = [offer(0, (CUP, 0.3, 1.0)), offer(1, (CUP, 0.3, 1.0))]
    near, behind = (weigh(offers, RIG, lambda _, share=share: share)[0][0] for share in (1, 0))
    far = weigh([offer(0, (CUP, 0.3, 0.0)), offer(1, (CUP, 0.3, 0.0))], RIG)[0][0]
    assert near > behind > far
