"""Trains a small network to be the conductivity that explains a frame of voltages.

The loss reaches the network's weights through `vjp`, as it would in the `backward` of a PyTorch or
JAX operation. It needs dtn-server on the PATH.
"""

import numpy as np

import dtn

PIXELS, FEATURES, STEPS = 24, 200, 120
TANK = {
    "outer": {"circle": {"center": [0, 0], "radius": 1}},
    "electrodes": {"count": 16, "width": 0.15},
    "contact_impedance": 0.01,
}
TRUTH = "1 + 2 * exp(-((x - 0.4)^2 + (y - 0.2)^2) / 0.05)"


def main() -> None:
    axis = (2 * np.arange(PIXELS) + 1) / PIXELS - 1
    points = np.stack(np.meshgrid(axis, -axis), axis=-1).reshape(-1, 2)
    random = np.random.default_rng(0)
    # One hidden layer of random waves, whose output is the logarithm of the conductivity.
    hidden = np.cos(points @ random.normal(0, 3, (2, FEATURES)) + random.uniform(0, 7, FEATURES))
    weights, momentum, squares = np.zeros((3, FEATURES))

    with dtn.Client.local() as client:
        tank, scan = client.setup(TANK), dtn.Protocol.scan()
        measured = tank.forward(scan, dtn.Medium(conductivity=TRUTH)).values
        for step in range(1, STEPS + 1):
            conductivity = np.exp(hidden @ weights)
            medium = dtn.Medium(conductivity=conductivity.reshape(PIXELS, PIXELS))
            misfit = tank.forward(scan, medium).values / measured - 1
            by_pixel = tank.vjp(scan, medium, misfit / measured).values
            gradient = hidden.T @ (by_pixel * conductivity)
            momentum += 0.1 * (gradient - momentum)  # Adam.
            squares += (gradient**2 - squares) / min(step, 100)
            weights -= 1e-3 * momentum / np.sqrt(squares.mean())
            if step == 1 or step % 20 == 0:
                print(f"step {step}: misfit {np.sqrt(np.mean(misfit**2)):.4f}")

    inside = np.hypot(*points.T) < 1
    x, y = points[np.argmax(conductivity * inside)]
    print(f"the peak is at {x:.2f} {y:.2f}")


if __name__ == "__main__":
    main()
