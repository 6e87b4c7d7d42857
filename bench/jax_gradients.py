"""Usage: taskset -c 0 python bench/jax_gradients.py

Times jax.jit of the losses in jobs/gradients.cpp, with their gradients, at the same sizes.
"""

import time
from collections.abc import Callable

import jax  # type: ignore[import-not-found, unused-ignore]
import jax.numpy as jnp  # type: ignore[import-not-found, unused-ignore]
import numpy as np
from jax import Array
from jax.scipy.special import logsumexp  # type: ignore[import-not-found, unused-ignore]

RANDOM = np.random.default_rng(1)


def noise(low: float, high: float, *shape: int) -> Array:
    return jnp.asarray(RANDOM.uniform(low, high, shape), jnp.float32)


def cross_entropy(logits: Array, labels: Array) -> Array:
    return jnp.mean(logsumexp(logits, 1) - jnp.take_along_axis(logits, labels[:, None], 1)[:, 0])


def blur_energy(image: Array) -> Array:
    taps = (0.0625, 0.25, 0.375, 0.25, 0.0625)
    height, width = image.shape
    padded = jnp.pad(image, 2, "edge")
    rows: Array = sum(tap * padded[k : k + height] for k, tap in enumerate(taps))
    return jnp.mean(sum(tap * rows[:, k : k + width] for k, tap in enumerate(taps)) ** 2)


def network_error(weights: tuple[Array, ...], x: Array, y: Array) -> Array:
    w1, b1, w2, b2 = weights
    return jnp.mean((jax.nn.relu(x @ w1 + b1) @ w2 + b2 - y) ** 2)


def mixture_likelihood(mixture: tuple[Array, ...], points: Array) -> Array:
    means, log_scales, logits = mixture
    z = (points - means[..., None]) * jnp.exp(-log_scales)[..., None]
    priors = logits - logsumexp(logits) - log_scales.sum(1)
    return jnp.mean(logsumexp(priors[:, None] - 0.5 * (z * z).sum(1), 0))


def drive(pose: tuple[Array, ...], control: Array) -> tuple[tuple[Array, ...], Array]:
    (x, y, heading), (v, turn), dt = pose, control, 0.05
    x, y, heading = x + v * jnp.cos(heading) * dt, y + v * jnp.sin(heading) * dt, heading + turn * dt
    return (x, y, heading), (x - 2) ** 2 + (y - 1) ** 2 + 0.1 * turn**2


def rollout_cost(u: Array, start: Array, eps: Array) -> Array:
    poses = tuple(jnp.full(eps.shape[2], part) for part in start)
    return jnp.mean(jax.lax.scan(drive, poses, jnp.clip(u[..., None] + eps, -2, 2))[1].sum(0))


def report(name: str, loss: Callable[..., Array], *arguments: Array | tuple[Array, ...]) -> None:
    both = jax.jit(jax.value_and_grad(loss))
    times = []
    for _ in range(40):
        start = time.perf_counter()
        jax.block_until_ready(both(*arguments))
        times.append(time.perf_counter() - start)
    print(f"gradient of {name:20} | jax.jit {1000 * min(times):9.4f} ms")


def main() -> None:
    report("cross-entropy", cross_entropy, noise(-3, 3, 1024, 1000), jnp.arange(1024) * 37 % 1000)
    report("a blur", blur_energy, noise(0, 1, 1024, 1024))
    weights = (noise(-0.1, 0.1, 256, 128), noise(-1, 1, 128), noise(-0.2, 0.2, 128, 32), noise(-1, 1, 32))
    report("a network", network_error, weights, noise(-1, 1, 256, 256), noise(-1, 1, 256, 32))
    mixture = (noise(-2, 2, 16, 8), noise(-0.3, 0.3, 16, 8), noise(-1, 1, 16))
    report("a mixture", mixture_likelihood, mixture, noise(-2, 2, 8, 10000))
    report("a rollout", rollout_cost, jnp.full((40, 2), 0.5), jnp.array([0, 0, 0.2]), noise(-1, 1, 40, 2, 4096))


if __name__ == "__main__":
    main()
