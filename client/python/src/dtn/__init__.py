"""A client for the dtn service, with NumPy in and out. See docs/python.md."""

from dtn._access import Access
from dtn._arrays import Field
from dtn._client import Client
from dtn._connection import Error
from dtn._eit import Background, Images, Protocol, Setup
from dtn._medium import Medium
from dtn._operator import Operator, Samples
from dtn._pyeit import EITForward

__all__ = [
    "Access",
    "Background",
    "Client",
    "EITForward",
    "Error",
    "Field",
    "Images",
    "Medium",
    "Operator",
    "Protocol",
    "Samples",
    "Setup",
]
