"""Train the refined head."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, max_pool2d

from counting.core.errors import InputError
from counting.engine.precision import mixed_precision, working_precision
from counting.methods.refined.network import RefinedHead
from counting.methods.refined.similarity import COLOURS_PER_CELL, Examples
from counting.methods.refined.survey import take_survey
from counting.training.loop import BATCH
from counting.training.questions import PATCH, Question, make_question
from counting.training.store import TRIES, SceneStore
from counting.training.targets import count_error, make_targets


def draw_questions(rng: Generator, stores: dict[SceneStore, float]) -> list[Question]:
    """A batch from stores, each with its share. Some take their boxes from another scene."""
    questions = []
    shares = np.array(list(stores.values()))
    for store in map(
        list(stores).__getitem__, rng.choice(len(stores), TRIES, p=shares / shares.sum())
    ):
        scene = store[number := int(rng.integers(len(store)))]
        borrow = scene.boxes_back and (not len(scene.objects) or rng.random() < 0.85)
        if question := make_question(
            rng, scene, store[number - scene.boxes_back] if borrow else scene
        ):
            questions.append(question)
        if len(questions) == BATCH:
            return questions
    raise InputError("Too few of the scenes hold an object that can be boxed.")


def _soft_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """Per picture; zero when the prediction is the target."""
    entropy = torch.special.entr(target) + torch.special.entr(1 - target)
    return (binary_cross_entropy_with_logits(logits, target, reduction="none") - entropy).sum(
        (1, 2)
    )


def questions_loss(head: RefinedHead, questions: list[Question], device: torch.device) -> Tensor:
    def stack(tensors: "list[Tensor] | tuple[Tensor, ...]") -> Tensor:
        return torch.stack(tensors).to(device)

    colours = stack([question.scene.colours for question in questions])
    examples = Examples(
        *map(stack, zip(*(question.examples for question in questions), strict=True))
    )
    shape, stride = (colours.shape[2], colours.shape[3]), PATCH / COLOURS_PER_CELL
    targets = [make_targets(question.wanted, shape, stride) for question in questions]
    centres, density, log_sides = map(stack, zip(*targets, strict=True))
    features = stack([one.scene.features.to(working_precision(device)) for one in questions])
    with mixed_precision(device):
        glance = head.glance(features, colours, examples)
        surveyed, guess = features.clone(), glance.guess.detach().clone()
        lent = [number for number, one in enumerate(questions) if one.source is not one.scene]
        with torch.no_grad():
            if lent:
                surveyed[lent] = stack(
                    [questions[n].source.features.to(features.dtype) for n in lent]
                )
                tints = stack([questions[number].source.colours for number in lent])
                theirs = Examples(*(part[lent] for part in examples))
                training = head.training
                guess[lent] = head.eval().glance(surveyed[lent], tints, theirs).guess
                head.train(training)
            survey = take_survey(surveyed, guess, examples)
        predicted = head(glance, features, colours, examples, survey)

    density, coarse, cell_centres = (
        avg_pool2d(density, 2) * 4,
        avg_pool2d(centres, 2),
        max_pool2d(centres, 4),
    )
    size_error = (predicted.log_size + np.log(PATCH)) * coarse - avg_pool2d(
        log_sides.mean(1) * centres, 2
    )
    # A crowded scene weighs more than a sparse one, but less than in proportion.
    mass, count = (centres.sum((1, 2)) * 600).sqrt() + 150, (density.sum((1, 2)) * 45).sqrt() + 10
    return (
        _soft_cross_entropy(predicted.centres, centres) / mass
        + 2 * _soft_cross_entropy(glance.guess, cell_centres) / mass
        + 8 * (predicted.density - density).square().sum((1, 2)) / count
        + 0.5 * count_error(predicted.density, density, 12) / count
        + 2 * size_error.abs().sum((1, 2)) / mass
    ).mean()
