from types import SimpleNamespace

import numpy as np

from app.workflows.propagate.shares import shares_of


def stretch(name, frames, view=1, rival=None):
    lane = SimpleNamespace(view=SimpleNamespace(id=view))
    return SimpleNamespace(name=name, lane=lane, frames=np.array(frames), reach=len(frames), rival=rival)


def names(*stretches):
    return ["".join(each.name for each in share) for share in shares_of(stretches)]


def test_the_two_sides_of_a_seed_go_apart_and_objects_on_one_frame_stay_together():
    before, after = range(9, -1, -1), range(11, 30)
    assert names(stretch("a", before), stretch("b", after), stretch("c", before), stretch("d", after)) == ["bd", "ac"]


def test_stretches_that_are_linked_by_a_third_stay_together_in_their_order():
    chain = stretch("a", range(20, 30)), stretch("b", range(10)), stretch("c", range(9, 21))
    assert names(*chain, stretch("d", range(30), view=2)) == ["abc", "d"]


def test_work_that_is_nearly_all_in_one_place_gets_every_core():
    assert names(stretch("a", [1, 0]), stretch("b", range(3, 30))) == ["ab"]


def test_a_view_is_not_split_where_a_seed_may_be_overruled():
    assert names(stretch("a", range(10), rival=object()), stretch("b", range(11, 21))) == ["ab"]
