"""The `tabside` command. It runs on CPython alone, and needs the `cli` extra."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from .._errors import TabsideError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tabside", description="Run language models in the browser.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument(
            "--models",
            type=Path,
            default=os.environ.get("TABSIDE_MODELS") or Path.home() / ".cache/tabside/models",
            metavar="DIR",
            help="where packed models are kept (default: %(default)s)",
        )
        return added

    serve = command("serve", "Serve the playground and the packed models on loopback.")
    serve.add_argument("--model", metavar="M", help="a name or a path to offer first; it is packed if need be")
    serve.add_argument("--port", type=int, help="default: 8000, or any free port if that is taken")

    ask = command("ask", "Print a model's answer as it streams from a headless browser.")
    ask.add_argument("prompt", help="the question, or - to read it from standard input")
    ask.add_argument("--model", metavar="M", default=DEFAULT_MODEL, help="a name, URL or path (default: %(default)s)")
    ask.add_argument("--system", metavar="TEXT", help="a system message")
    ask.add_argument("--temperature", metavar="T", type=float, help="0 always takes the likeliest token")
    ask.add_argument("--max-tokens", metavar="N", type=int, help="the most tokens to generate")

    pack = command("pack", "Convert safetensors to files that a browser runs, with a manifest of hashes.")
    pack.add_argument(
        "source", nargs="?", default=DEFAULT_MODEL, help="a Hugging Face name or a folder (default: %(default)s)"
    )
    pack.add_argument("--format", type=str.lower, choices=["gguf", "onnx"], default="gguf", help="default: gguf")
    pack.add_argument("--dtype", type=str.lower, help="q8_0 (default), f16 or f32 for GGUF; fp32 for ONNX")
    pack.add_argument("--revision", help="a branch, tag or commit on Hugging Face")
    pack.add_argument("--out", type=Path, metavar="DIR", help="default: a folder under --models")
    pack.add_argument("--force", action="store_true", help="convert again even if the files are there")

    export = command("export", "Write a static folder that runs a model from any file server.")
    export.add_argument("folder", type=Path, metavar="DIR")
    export.add_argument("--model", metavar="M", default=DEFAULT_MODEL, help="a name or a path (default: %(default)s)")
    export.add_argument(
        "--engine",
        dest="engines",
        action="append",
        default=[],
        choices=["wllama", "transformers", "webllm"],
        help="an engine to include; may be repeated. The model's own always is",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(argv))
    try:
        # Each command has a module with a `run`, imported only now so that --help needs no extra.
        import_module(f".{options.pop('command')}", __name__).run(**options)
    except ModuleNotFoundError as error:
        print(f"tabside: {error}. Install tabside with its cli extra, as in: pip install '.[cli]'", file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TabsideError, OSError) as error:
        print(f"tabside: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
