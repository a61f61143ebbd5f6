import numpy as np

from model_zoo.reach import reach_in

ROOM = np.random.default_rng(0).integers(60, 120, (18, 32, 3), np.uint8).repeat(10, 0).repeat(10, 1)


def with_person(x, height=90):
    picture = ROOM.copy()
    picture[160 - height : 160, x - 12 : x + 12] = 230
    return picture


def test_the_reach_is_around_where_the_person_is_now_whatever_the_exposure():
    reach = reach_in(with_person(160), [with_person(40)] * 2, [(with_person(280) * 0.8).astype(np.uint8)] * 2)
    assert [reach.at(x / 320, 0.6) for x in (40, 160, 190, 280)] == [0, 1, 1, 0]


def test_nobody_is_made_out_in_a_still_room_in_a_small_change_or_from_a_moving_camera():
    turned = np.roll(ROOM, 50, 1) * 2
    for now, others in ((ROOM, [ROOM]), (with_person(160, 10), [ROOM]), (ROOM, [turned]), (ROOM, [])):
        assert reach_in(now, others, others) is None
