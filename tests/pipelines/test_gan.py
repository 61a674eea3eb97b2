import pytest
import torch

from pipelines.gan import dcgan, points, sprites


def test_the_distance_of_a_shift():
    cloud = torch.randn(100, 2)
    assert points.distance(cloud, cloud + torch.tensor([1.0, 0])) == pytest.approx(2 / torch.pi, abs=1e-3)


def test_it_fits_a_ring():
    first, *_, last = points.train(points.PointSettings())
    assert last.distance < 0.06 < 0.4 < first.distance
    assert (last.samples.norm(dim=1) - 1).abs().median() < 0.07
    assert last.samples[:, 1].atan2(last.samples[:, 0]).histc(12, -torch.pi, torch.pi).min() > 20


def test_the_dcgans_shape():
    generator = dcgan.generator()
    assert [layer.out_channels for layer in generator if isinstance(layer, torch.nn.ConvTranspose2d)] == [
        512,
        256,
        128,
        64,
        3,
    ]
    assert dcgan.discriminator()(generator(torch.randn(2, 100))).shape == (2,)


def test_samples_are_like_the_training_pictures_and_varied():
    samples = sprites.render(sprites.latents(64, 0))
    nearest = sprites.nearest(samples)
    assert 0.01 < (samples - nearest).abs().mean() < 0.1
    assert len(nearest.flatten(1).unique(dim=0)) > 48
    assert sprites.latents(3, 0).equal(sprites.latents(64, 0)[:3])


def test_a_walk_joins_its_ends_without_shrinking():
    ends = sprites.latents(2, 5)
    walk = sprites.walk(*ends)
    assert torch.allclose(walk[[0, -1]], ends, atol=1e-5)
    assert walk.norm(dim=1).min() > 0.95 * ends.norm(dim=1).min()
