import os
import subprocess
import sys

import pytest
import skimage.data
import torch

from counting import Counter, InputError
from counting.backbones import openvino_graph
from counting.backbones.encoder import Encoder
from counting.backbones.openvino_graph import load_graph, save_graph
from counting.backbones.quantised import QuantisedLinear
from counting.backbones.timm_model import BackboneModel, build_model, load_transformers_resnet
from counting.core.backbones import BACKBONES, DEFAULT_BACKBONE
from counting.engine.tiles import as_tensor
from counting.io import downloads
from tests.support import COIN_ARGUMENTS


@pytest.mark.parametrize("name", BACKBONES)
@torch.no_grad()
def test_the_compiled_graph_gives_timms_features(name, tmp_path):
    """With random weights, so that nothing is downloaded."""
    torch.manual_seed(0)
    backbone, model = BACKBONES[name], BackboneModel(name, pretrained=False).eval()
    pixels = torch.randint(256, (1, 3, 5 * backbone.patch, 7 * backbone.patch), dtype=torch.uint8)
    normalised = (pixels - model.mean) / model.std
    if backbone.depth:
        expected = model.model.forward_features(normalised)[:, model.model.num_prefix_tokens :]
    else:
        expected = model.model(normalised)[0].flatten(2).mT
    save_graph(model, tmp_path)
    graph, positions = load_graph(tmp_path)
    features = graph(pixels, positions.at(5, 7))[-1]
    (tmp_path / "graph.bin").unlink()  # up to a gigabyte
    assert features.shape == (1, 35, backbone.width)
    assert torch.cosine_similarity(features, expected, dim=-1).min() > 0.995


def test_resnet_weights_in_the_transformers_layout_fill_every_layer():
    """Microsoft's ResNet-50 has the layout of DINO's, and timm publishes the same weights."""
    from safetensors.torch import load_file

    model = build_model("dino-resnet50", pretrained=False)
    load_transformers_resnet(
        model, load_file(downloads.fetch("microsoft/resnet-50", "model.safetensors"))
    )
    timms = load_file(downloads.fetch("timm/resnet50.a1_in1k", "model.safetensors"))
    assert all(torch.equal(value, timms[key]) for key, value in model.state_dict().items())


def run_offline(coins, **environment):
    arguments = [sys.executable, "-m", "counting", "count", coins, *COIN_ARGUMENTS]
    return subprocess.run(
        arguments,
        env=os.environ | {"HF_HUB_OFFLINE": "1"} | environment,
        capture_output=True,
        text=True,
    )


def test_a_cached_model_works_offline(coins, coin_result):
    assert run_offline(coins).stdout == "coins.png: 24 (refined)\n"


def test_a_failed_download_names_the_model_and_the_remedy(coins, tmp_path):
    failed = run_offline(coins, HF_HUB_CACHE=str(tmp_path))
    assert failed.returncode == 1
    assert "hf download timm/vit_small_patch14_reg4_dinov2.lvd142m" in failed.stderr
    assert len(failed.stderr.splitlines()) == 1


def test_openvino_cannot_send_telemetry(coin_result, counter):
    if counter.runtime.device.type != "cpu":
        pytest.skip("OpenVINO runs only on the CPU")
    from openvino.tools.ovc import telemetry_utils

    assert telemetry_utils.tm.__name__.endswith("telemetry_stub")


@pytest.mark.parametrize("name", ["gpu", "tpu", "cpu:7", "cuda:x", "meta"])
def test_an_unknown_device_is_named_with_the_choices(name):
    with pytest.raises(InputError, match=r"no device.*cpu"):
        Counter(device=name)


def test_eight_bit_features_are_close_to_the_full_ones():
    pixels = as_tensor(skimage.data.coffee()[:336, :336])
    full, quick = (
        Encoder(DEFAULT_BACKBONE, torch.device("cpu"), eight_bit)(pixels, all_taps=True).float()
        for eight_bit in (False, True)
    )
    assert 0.97 < torch.cosine_similarity(full, quick, dim=-1).mean() < 0.9999


@torch.no_grad()
def test_eight_bit_convolutions_give_the_matrix_product():
    torch.manual_seed(0)
    linear, values = torch.nn.Linear(48, 20), torch.randn(2, 9, 48)
    ranges = torch.stack(values.flatten(0, 1).aminmax(dim=0))
    product, convolved = (QuantisedLinear(linear, ranges, way)(values) for way in (False, True))
    assert torch.allclose(product, convolved, atol=1e-5)
    assert torch.allclose(product, linear(values), atol=0.05)


def test_the_graph_for_processors_without_vnni_gives_the_same_features(monkeypatch, tmp_path):
    pixels, cpu = as_tensor(skimage.data.coffee()[:140, :210]), torch.device("cpu")
    usual = Encoder(DEFAULT_BACKBONE, cpu, True)(pixels).float()
    monkeypatch.setattr(openvino_graph, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(openvino_graph, "_convolves_quicker", lambda: True)
    convolved = Encoder(DEFAULT_BACKBONE, cpu, True)(pixels).float()
    assert (tmp_path / "graph.xml").read_text().count('type="Convolution"') > 40
    assert torch.cosine_similarity(usual, convolved, dim=-1).mean() > 0.98


def test_signals_are_safe_after_backbones_are_dropped_in_the_order_that_they_came():
    script = f"""
import signal
from counting.backbones.openvino_graph import open_graph
graphs = [open_graph({DEFAULT_BACKBONE!r}, True) for _ in range(2)]
while graphs:
    del graphs[0]
signal.signal(signal.SIGINT, lambda *_: print("handled"))
signal.raise_signal(signal.SIGINT)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "handled"
