from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import takes
from app.workflows.review import decisions, gallery
from tests.media_files import write_picture
from tests.runs import SHAPE, predict
from tests.scenes import photo_take, square


def test_a_decision_takes_from_the_queue_the_very_cases_that_it_was_said_to_settle(workspace, tmp_path, squares):
    take_id = photo_take(workspace, tmp_path)
    takes.add_exos(workspace, take_id, [write_picture(tmp_path / "second.jpg")], copy=False)
    label = Annotation(State.ACCEPTED, mask_to_rle(square(SHAPE, 50, 30)), How.IMPORTED, "labels.json")
    with workspace.project.write() as writer:
        step, exos = writer.begin_step(take_id, "labels.json", "import"), writer.views(take_id)[1:]
        for name in ("cup", "pan"):
            object_id = writer.add_object(step, name, "labels.json")
            writer.put(step, [(Place(object_id, view.id, 0), label) for view in exos])
    predict(workspace, direction="both")
    queue = gallery.Filter(run="first", view="queue")
    before = gallery.page(workspace, queue, 0, 100)["cases"]
    [case] = gallery.page(workspace, queue, 0, 1)["cases"]
    assert case == before[0] and (len(case["settles"]), len(before)) == (2, 4)

    decisions.apply(workspace, decisions.Edit(token="one", case_id=case["id"], kind="accept"))
    after = gallery.page(workspace, queue, 0, 100)["cases"]
    assert {each["id"] for each in before} - {each["id"] for each in after} == set(case["settles"])
