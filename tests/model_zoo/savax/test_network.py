import numpy as np
import pytest
import torch

from benchmarks.savax_learning import SMALL, examples
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.network import Network
from model_zoo.savax.training.objective import WEIGHTS, Objective, Targets

RNG = np.random.default_rng(0)
EGO, EXO = ([RNG.standard_normal((n, 32), np.float32) for n in side] for side in ((25, 12, 1, 7), (15, 40, 3, 1)))


def network(**changes):
    """The noise moves the weights that start at zero."""
    torch.manual_seed(0)
    made = Network(SMALL.model_copy(update={"words": 9} | changes)).eval()
    with torch.no_grad():
        for weights in made.parameters():
            weights += 0.1 * torch.randn_like(weights)
    return made


@torch.no_grad()
def heads(model, ego, exo):
    output = model(ego, exo)
    parts = output.is_step, output.boxes, output.counts, output.step_correct, output.video_correct
    return torch.cat([part[-1].reshape(len(ego), -1) for part in parts], 1)


def test_a_pair_gets_the_same_result_alone_and_in_any_batch():
    model = network()
    alone = torch.cat([heads(model, [ego], [exo]) for ego, exo in zip(EGO, EXO, strict=True)])
    torch.testing.assert_close(heads(model, EGO, EXO), alone, atol=1e-4, rtol=0)
    assert not model.settings.faults


@pytest.mark.parametrize(
    ("changes", "sees_imitation", "sees_demonstration"),
    [({}, True, True), ({"erased_levels": True}, False, False), ({"fusion": "ego_only", "keep": 0.5}, True, False)],
)
def test_which_videos_the_result_depends_on(changes, sees_imitation, sees_demonstration):
    model = network(**{"keep": 1.0} | changes)
    ego, exo = EGO[0], EXO[0]
    same, other_imitation, other_demonstration = heads(model, [ego, -ego, ego], [exo, exo, -exo])
    assert ((same - other_imitation).abs().max() > 1e-3) == sees_imitation
    assert ((same - other_demonstration).abs().max() > 1e-3) == sees_demonstration


def test_a_longer_demonstration_does_not_lengthen_the_timeline():
    model, seen = network(), []
    model.pyramid.register_forward_hook(lambda _, inputs, levels: seen.append(levels))
    heads(model, EGO[1:2], EXO[1:2])
    assert seen[0].sizes == [11, 6, 3, 2]
    assert (seen[0].times[0, :11].diff() > 0).all()


def losses_of(model):
    batch = examples("training", 4)
    vocabulary = Vocabulary.of(step.text for each in examples("training", 40) for step in each.truth.steps)
    targets = Targets.of([each.truth for each in batch], vocabulary, 3, torch.device("cpu"))
    ego, exo = [each.imitation().rows for each in batch], [each.demonstration().rows for each in batch]
    return Objective(model.train(), [3, 4])(ego, exo, targets)


def test_the_task_losses_reach_every_weight():
    model = network(feature_width=32, width=48)
    losses = losses_of(model)
    assert list(WEIGHTS) == sorted(losses, key=list(WEIGHTS).index)
    sum(value.sum() for value in losses.values() if value.ndim).backward()
    assert [name for name, weights in model.named_parameters() if weights.grad is None or not weights.grad.any()] == []


@pytest.mark.parametrize(
    ("changes", "idle", "dropped"),
    [
        ({"sampler": False}, "sampler", {"selection_entropy"}),
        ({"view_embedding": False}, "view_embed", {"view_entropy", "dictionary"}),
        ({"fusion": "exo2ego"}, "fuser.exo", set()),
        ({"fusion": "ego2exo"}, "fuser.ego", set()),
        ({"fusion": "mean"}, "fuser", set()),
    ],
)
def test_an_ablation_leaves_its_part_out(changes, idle, dropped):
    model = network(**changes)
    losses = losses_of(model)
    sum(value.sum() for value in losses.values()).backward()
    assert WEIGHTS.keys() - losses.keys() == dropped
    assert all((weights.grad is None) == name.startswith(idle) for name, weights in model.named_parameters())


def test_a_cold_sampler_whose_scores_are_all_low_still_gives_numbers():
    model = network()
    for sampler in (model.sampler_ego, model.sampler_exo):
        sampler.tau.fill_(0.1)
        torch.nn.init.constant_(sampler.head.bias, -50)
    assert all(value.isfinite().all() for value in losses_of(model).values())


def test_captions_keep_the_words_that_were_seen_twice():
    vocabulary = Vocabulary.of(["Lift the cup.", "lift/the lid"])
    assert vocabulary.decode(vocabulary.encode("LIFT, the cup!")) == "lift the UNK."
    assert len(vocabulary.encode("the " * 99)) == 28
