"""The API's messages and methods, from its descriptors.

Unlike generated code, descriptors load under every version of protobuf.
"""

from dataclasses import dataclass
from importlib import resources
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

Message = Any

_FILES = descriptor_pb2.FileDescriptorSet.FromString(
    resources.files("dtn").joinpath("api.binpb").read_bytes()
).file
CLASSES: dict[str, Any] = message_factory.GetMessages(_FILES)


@dataclass(frozen=True)
class Method:
    path: str
    request: Any
    response: Any


METHODS = {
    method.name: Method(
        f"/{file.package}.{service.name}/{method.name}",
        CLASSES[method.input_type[1:]],
        CLASSES[method.output_type[1:]],
    )
    for file in _FILES
    for service in file.service
    for method in service.method
}
