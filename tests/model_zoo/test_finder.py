import numpy as np
import PIL.Image

from app.workflows.demo import samples
from model_zoo import load_describer, load_finder
from tests.scenes import BASKET, CAN, square

NAMES = ["basket", "tin can", "bicycle"]


def test_the_real_finder_and_classifier_know_things_by_name():
    picture = np.array(PIL.Image.open(samples.FOLDER / "tidy_table/wrist.jpg"))
    finder, classifier = load_finder(device="cpu"), load_describer(device="cpu")
    boxes = finder.boxes(picture)
    scores, names = boxes.scores(finder.name_rows(NAMES)), classifier.name_rows(NAMES)
    assert scores[:, 2].max() < 0.05
    for row, ((x, y), _) in enumerate((BASKET, CAN)):
        left, top, right, bottom = boxes.corners[scores[:, row].argmax()]
        assert left < x < right and top < y < bottom
        assert (names @ classifier.look([(picture, square(picture.shape, x - 30, y - 30, 60))])).argmax() == row
