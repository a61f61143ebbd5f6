import threading

import numpy as np
import pytest
import torch

from model_zoo import ModelError, load_describer
from model_zoo.describer import Description, chat, phrases
from model_zoo.runtime.priority import Cancelled, Urgency, urgency
from tests.model_zoo.describer.tiny import tokenizer, write_llava

IMAGE = np.full((96, 96, 3), 90, np.uint8)
MASK = np.zeros((96, 96), bool)
MASK[:48, 48:] = True


@pytest.fixture(scope="module")
def llava(tmp_path_factory):
    return load_describer(write_llava(tmp_path_factory.mktemp("llava")), "cpu")


@pytest.mark.parametrize("onevision", [False, True])
def test_llava_sees_a_green_mask_and_its_answer_becomes_mcfuses_text(tmp_path, onevision):
    describer, calls = load_describer(write_llava(tmp_path, onevision), "cpu"), []
    describer._model.register_forward_pre_hook(lambda _, __, given: calls.append(given), with_kwargs=True)
    seen = []
    describer._model.model.vision_tower.embeddings.register_forward_pre_hook(lambda _, given: seen.extend(given[0]))
    said = describer.describe(IMAGE, MASK)
    assert said == Description("cutting board", "A cutting board.") and describer.name == str(tmp_path)
    assert phrases.to_phrase(said.sentence) == "a cutting board"

    red, green, _ = seen[0].float()
    assert (green - red)[4, 28] > 0.9 and abs(green - red)[28, 4] < 0.2
    prompt = tokenizer().decode(calls[0]["input_ids"][0])
    assert prompt.startswith("USER <image>") and prompt.endswith("green mask is")
    assert len(calls) == 5, "it stops at the full stop"


def test_an_answer_about_the_paint_alone_is_no_answer(tmp_path):
    describer = load_describer(write_llava(tmp_path, answer=["a", "green", "mask", "."]), "cpu")
    assert describer.describe(IMAGE, MASK) == Description("", "")


def test_it_waits_for_a_click_and_can_be_cancelled(llava):
    said, paused = [], threading.Event()

    def describe():
        # Waiting work is asked again and again whether it has been cancelled.
        asked = iter(range(10**9))
        with urgency(Urgency.DESCRIBE, lambda: next(asked) == 2 and bool(paused.set())):
            said.append(llava.describe(IMAGE, MASK))

    thread = threading.Thread(target=describe)
    with urgency(Urgency.CLICK):
        thread.start()
        paused.wait()
        assert not said
    thread.join()
    assert said[0].name == "cutting board"
    with pytest.raises(Cancelled), urgency(Urgency.DESCRIBE, lambda: True):
        llava.describe(IMAGE, MASK)


@pytest.mark.parametrize(("mask", "message"), [(MASK & False, "empty"), (MASK[1:], "96x95")])
def test_a_bad_mask_is_refused(llava, mask, message):
    with pytest.raises(ModelError, match=message):
        llava.describe(IMAGE, mask)


@pytest.mark.parametrize(("lost", "message"), [("chat_template.jinja", "template"), ("tokenizer.json", "Cannot load")])
def test_a_checkpoint_that_lacks_a_file_is_refused(tmp_path, lost, message):
    (write_llava(tmp_path, dtype=torch.float32) / lost).unlink()
    with pytest.raises(ModelError, match=message):
        load_describer(tmp_path, "cpu")


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="cannot describe pictures"):
        load_describer(tmp_path, "cpu")


def test_the_real_smolvlm_describes_a_real_object(basket):
    can = np.zeros_like(basket[1])
    can[236:408, 302:388] = True
    said = load_describer("HuggingFaceTB/SmolVLM-256M-Instruct", "cpu").describe(basket[0], can)
    assert {"can", "tin"} & {*said.name.split()} and said.name in said.sentence and said.sentence.endswith(".")


@pytest.mark.parametrize("onevision", [False, True])
def test_a_step_is_named_only_if_the_model_is_sure_of_the_verb(tmp_path, monkeypatch, onevision):
    describer = load_describer(write_llava(tmp_path, onevision, answer=["cutting", "a", "board", "."]), "cpu")
    with monkeypatch.context() as patch:
        patch.setattr(phrases, "to_action", lambda _: "Any words")
        assert describer.name_action([IMAGE, IMAGE]) == "", "this opening leaves every word equally likely"
    monkeypatch.setattr(chat, "ACTION", ("", "is"))
    assert describer.name_action([IMAGE, IMAGE]) == "Cutting a board"
