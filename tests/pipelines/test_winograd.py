import pytest
import torch
from torch import nn
from torch.testing import assert_close

from pipelines.networks import winograd


@pytest.mark.parametrize("seed", range(12))
def test_it_equals_the_plain_convolution_and_its_gradient(seed, monkeypatch):
    torch.manual_seed(seed)
    count, before, after, height, width, strip = (int(torch.randint(1, most, ())) for most in (4, 9, 9, 30, 30, 20))
    monkeypatch.setattr(winograd, "STRIP_TILES", strip)
    x, layer = torch.randn(count, before, height, width).requires_grad_(), nn.Conv2d(before, after, 3, padding=1)
    ours, plain = winograd.convolve(layer, x), layer(x)
    assert_close(ours, plain, atol=1e-4, rtol=0)
    pull = torch.randn_like(plain)
    assert_close(*(torch.autograd.grad(each, x, pull)[0] for each in (ours, plain)), atol=1e-4, rtol=0)
