"""Series for the unit disk with a round inclusion anywhere in it. Points are complex numbers.

A Möbius map makes the inclusion concentric, and then each Fourier mode is on its own.
"""

import numpy as np


class EccentricDisk:
    def __init__(self, center, radius, sigma):
        heading = center / abs(center)
        mean = (1 + abs(center) ** 2 - radius**2) / (2 * abs(center))
        self.pole = heading / (mean + np.sqrt(mean**2 - 1))
        self.radius = abs(self.mapped(center + radius * heading))
        self.contrast = -1 if np.isinf(sigma) else (1 - sigma) / (1 + sigma)
        self.modes = np.arange(1, int(20 - 36 / np.log(self.radius)))
        self.echoes = self.contrast * self.radius ** (2 * self.modes)

    def mapped(self, z):
        return (z - self.pole) / (1 - np.conj(self.pole) * z)

    def terms(self, z, source):
        """The mapped points, their powers, their images' powers, and whether they are outside."""
        w = self.mapped(z)[:, None] / self.mapped(source)
        outside = abs(w) > self.radius
        return w, w**self.modes, np.where(outside, self.radius**2 / w, w) ** self.modes, outside

    def scattered(self, powers, images):
        return (self.echoes * powers.real + self.contrast * images.real) / (1 - self.echoes)

    def potential(self, z, source, sink):
        def of(electrode):
            w, powers, images, _ = self.terms(z, electrode)
            return self.scattered(powers, images) @ (1 / self.modes) - np.log(abs(1 - w[:, 0]))

        return (of(source) - of(sink)) / np.pi

    def gradient(self, z, source, sink):
        def of(electrode, axis):
            w, powers, images, outside = self.terms(z, electrode)
            rate = axis * (1 / (z - self.pole) + 1 / (1 / np.conj(self.pole) - z))[:, None]
            series = self.scattered(rate * powers, np.where(outside, -rate, rate) * images)
            return series.sum(axis=1) + (rate * w / (1 - w)).real[:, 0]

        return np.stack([of(source, axis) - of(sink, axis) for axis in (1, 1j)], axis=-1) / np.pi

    def trigonometric_matrix(self, count):
        """Energy is the same in the mapped disk, where the inclusion scales each mode's."""
        size = 1 << 16
        w = np.exp(2j * np.pi * np.arange(size) / size)
        waves = ((w + self.pole) / (1 + np.conj(self.pole) * w)) ** np.arange(1, count + 1)[:, None]
        basis = np.stack([waves.real, waves.imag], axis=1).reshape(2 * count, size)
        spectra = np.fft.rfft(basis)[:, self.modes] / size
        gains = self.modes * -2 * self.echoes / (1 + self.echoes)
        added = sum((part * gains) @ part.T for part in (spectra.real, spectra.imag))
        return np.diag(np.repeat(np.arange(1, count + 1), 2)) + 4 * added
