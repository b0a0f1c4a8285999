"""A client for the dtn service, with NumPy in and out. See docs/python.md."""

from dtn._access import Access
from dtn._arrays import Field
from dtn._client import Client
from dtn._conditions import Condition, dirichlet, neumann, robin
from dtn._connection import Error
from dtn._eit import Setup
from dtn._images import Background, Images
from dtn._imaging import Progress
from dtn._medium import Medium
from dtn._operator import Operator, Samples
from dtn._protocol import Protocol
from dtn._pyeit import EITForward
from dtn._recording import Recording

__all__ = [
    "Access",
    "Background",
    "Client",
    "Condition",
    "EITForward",
    "Error",
    "Field",
    "Images",
    "Medium",
    "Operator",
    "Progress",
    "Protocol",
    "Recording",
    "Samples",
    "Setup",
    "dirichlet",
    "neumann",
    "robin",
]
