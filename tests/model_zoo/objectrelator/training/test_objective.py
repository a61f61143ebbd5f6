import numpy as np
import pytest
import torch

from benchmarks.objectrelator_scenes import scene_pair
from model_zoo.objectrelator.checkpoint import Checkpoint
from model_zoo.objectrelator.training.objective import LOSSES, Example, Objective
from model_zoo.objectrelator.vision import pool_regions
from model_zoo.pairs import Pair, Shot
from tests.model_zoo.cards import DEVICES
from tests.model_zoo.objectrelator import goldens


def objective_of(folder, points, device="cpu"):
    checkpoint = Checkpoint(folder)
    network = checkpoint.load(torch.device(device))
    network.swin.requires_grad_(False)
    return Objective(network, checkpoint.prompt, True, points), checkpoint.prompt


@pytest.mark.parametrize("device", DEVICES)
def test_losses_are_the_authors_and_reach_every_part(small, device, monkeypatch, float32):
    golden = np.load(goldens.GOLDEN / "small_train.npz")
    objective, prompt = objective_of(small, 12544, device)
    query, masks, target, phrases = goldens.inputs("two_mean")
    truths = [goldens.mask(f"inputs/view_b_mask{number}.png") for number in range(2)]
    pair = Pair("", "ego2exo", Shot(lambda: query, lambda: masks), Shot(lambda: target, lambda: truths), phrases)
    # Synthetic weights give near ties, which the random points break either way.
    matchings = iter(golden["matched_queries"])
    monkeypatch.setattr(objective, "assign", lambda *_: [torch.from_numpy(next(matchings)).to(device)])
    regions = []
    objective.network.region_projector.register_forward_hook(lambda *call: regions.append(call[-1].detach().cpu()))

    torch.manual_seed(0)
    losses = objective([Example.read(pair, prompt, 320)], 2, 1)
    np.testing.assert_allclose(regions, [golden["region_embed"], golden["target_region_embed"]], atol=1e-4)
    for name, value, limit in zip(LOSSES, losses.tolist(), (0.1, 0.1, 0.005, 1e-4), strict=True):
        assert value == pytest.approx(golden[f"loss_{name}"][0], abs=limit), name

    losses.sum().backward()
    for name, value in objective.network.named_parameters():
        assert (value.grad is None) == name.startswith("swin."), name


def test_matching_gives_each_object_its_own_best_proposal(tiny):
    truths = torch.zeros(2, 32, 32)
    truths[0, :8], truths[1, 20:] = 1, 1
    logits = torch.full((1, 5, 32, 32), -5.0)
    logits[0, 3, :8], logits[0, 1, 20:], logits[0, 0, 26:] = 5, 5, 5
    assert objective_of(tiny, 512)[0].assign(logits, [truths])[0].tolist() == [3, 1]


def test_xobjalign_in_one_padded_pass_has_the_gradients_of_two_passes_for_each_pair(tiny):
    objective, prompt = objective_of(tiny, 16)
    network = objective.network
    examples = [Example.read(scene_pair(seed, ""), prompt, 128) for seed in range(2)]
    examples[1] = Example(examples[1].pictures, examples[1].masks[:, :1], prompt.question([""]))

    def distance(example):
        tokens, regions = network.encode(example.pictures).tokens, []
        ids = [*prompt.system, *prompt.picture, *example.question.ids]
        for view in range(2):
            pooled = pool_regions(tokens[view], example.masks[view])
            states = network.phi(inputs_embeds=network.embed(ids, tokens[1], pooled, network.seg_query.weight)[None])
            regions.append(network.conditions(states[0][0, -len(example.question.ids) :], example.question).regions)
        return (regions[0] - regions[1]).norm(dim=1).mean()

    parameters = [*network.projector.parameters(), *network.phi.parameters()]
    ours = torch.autograd.grad(objective(examples, 3, 2)[-1], parameters)
    theirs = torch.autograd.grad(sum(map(distance, examples)) / 2, parameters)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)
