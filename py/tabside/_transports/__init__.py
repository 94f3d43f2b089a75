"""Transports: AG-UI in and out. Each is `Transport` with settings, and each runs the core's one turn."""

from .chrome_transports import detect_chrome_tools_capabilities, experimental_chrome, experimental_chrome_tools
from .models import load_transport, model_transport
from .transport import Transport
from .webllm import experimental_webllm, experimental_webllm_tools

FACTORIES = {
    factory.__name__: factory
    for factory in (experimental_chrome, experimental_chrome_tools, experimental_webllm, experimental_webllm_tools)
}

__all__ = [
    "FACTORIES",
    "Transport",
    "detect_chrome_tools_capabilities",
    "experimental_chrome",
    "experimental_chrome_tools",
    "experimental_webllm",
    "experimental_webllm_tools",
    "load_transport",
    "model_transport",
]
