"""Runs a user's Python: an extractor or a Script. main.ts does the same for JavaScript, over the same channel."""

from __future__ import annotations

import json
import linecache
import math
import os
import sys
import threading
import traceback
import types

MAX_DEPTH = 64
MAX_FRAMES = 20
MAX_SAFE_INTEGER = 2**53 - 1


class Refusal(Exception):
    """A failure with a code, from this side of the channel or the other."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.failure = {"error": code, "message": message, **details}


class Channel:
    def __init__(self) -> None:
        os.set_inheritable(3, False)
        self._reader = open(3, "rb", closefd=False)
        self._writer = open(3, "wb", closefd=False)
        self._lock = threading.Lock()
        self._sent = 0

    def send(self, frame: dict) -> None:
        self._writer.write(json.dumps(frame, allow_nan=False).encode() + b"\n")
        self._writer.flush()

    def receive(self) -> dict:
        line = self._reader.readline()
        if not line:
            os._exit(0)
        return json.loads(line)

    def call(self, method: str, **params: object) -> object:
        with self._lock:
            self._sent += 1
            self.send({"id": self._sent, "method": method, "params": params})
            reply = self.receive()
        if "failure" in reply:
            raise Refusal(reply["failure"]["error"], reply["failure"]["message"])
        return reply.get("result")


class ScriptContext:
    def __init__(self, channel: Channel, params: dict) -> None:
        self.inputs = params["inputs"]
        self.target = params.get("target")
        self._channel = channel
        self._saved = params.get("checkpoint")

    def call(self, command: str, args: dict | None = None, options: dict | None = None) -> object:
        return self._channel.call("call", command=command, args=args or {}, options=options or {})

    def assert_(self, assertion: dict | None = None, **fields: object) -> object:
        return self._channel.call("assert", assertion={**(assertion or {}), **fields})

    def progress(self, event: object = None, **fields: object) -> object:
        return self._channel.call("progress", event=fields if event is None else event)

    def checkpoint(self, name: str, state: object = None) -> object:
        assert_json(state, "the state")
        reply = self._channel.call("checkpoint", name=name, state=state)
        self._saved = json.loads(json.dumps(state))
        return reply

    def resume(self) -> object:
        return self._saved

    def controlPoint(self) -> object:
        return self._channel.call("controlPoint")

    def askAgent(self, request: object) -> object:
        return self._channel.call("askAgent", request=request)


def assert_json(value: object, path: str = "the result", depth: int = 0) -> None:
    """Refuses what JSON would silently change."""

    def refuse(problem: str) -> Refusal:
        return Refusal("type_error", f"{path} {problem}, which JSON can't hold.")

    if depth > MAX_DEPTH:
        raise Refusal("type_error", f"The result holds itself, or nests more than {MAX_DEPTH} deep.")
    if isinstance(value, (list, tuple)):
        for index, part in enumerate(value):
            assert_json(part, f"{path}[{index}]", depth + 1)
    elif isinstance(value, dict):
        for key, part in value.items():
            if not isinstance(key, str):
                raise refuse(f"has the key {key!r}")
            assert_json(part, f"{path}[{key!r}]", depth + 1)
    elif isinstance(value, (int, float)):
        if abs(value) > MAX_SAFE_INTEGER or math.isnan(value):
            raise refuse(f"is {value}")
    elif value is not None and not isinstance(value, str):
        raise refuse(f"is a {type(value).__name__}")


def compiled(code: dict) -> types.CodeType:
    source, filename = code["source"], code["filename"]
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    try:
        return compile(source, filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None)
        place = f" in line {line}" if line else ""
        raise Refusal("syntax_error", f"SyntaxError{place}: {getattr(error, 'msg', error)}", line=line)


def run(code: dict, context: object) -> object:
    module = sys.modules["tiller_script"] = types.ModuleType("tiller_script")
    module.__file__ = code["filename"]
    sys.path[0] = os.path.dirname(code["filename"])
    exec(compiled(code), module.__dict__)
    entry = getattr(module, code["entrypoint"], None)
    if not callable(entry):
        raise Refusal("unsupported_entrypoint", f"The code has no function {code['entrypoint']}. Write def main(ctx).")
    value = entry(context)
    if isinstance(value, types.CoroutineType):
        import asyncio

        value = asyncio.run(value)
    assert_json(value)
    return value


def answer(channel: Channel, method: str, params: dict) -> object:
    if sys.version_info < (3, 9):
        raise Refusal("runtime_unavailable", f"{sys.executable} is older than Python 3.9.")
    if method == "check":
        compiled(params["code"])
        return None
    if method == "extract":
        return run(params["code"], types.SimpleNamespace(inputs=params["inputs"]))
    return run(params["code"], ScriptContext(channel, params))


def thrown(error: BaseException) -> dict:
    if isinstance(error, Refusal):
        return error.failure
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    places = [f"at {frame.name} ({frame.filename}:{frame.lineno})" for frame in reversed(frames)]
    name = type(error).__name__
    # A KeyError's own text is only the key.
    message = str(error) if type(error) in (Exception, RuntimeError, ValueError) else f"{name}: {error}"
    return {"error": "threw", "message": message[:2200], "diagnostic": {"name": name, "frames": places[:MAX_FRAMES]}}


def main() -> None:
    channel = Channel()
    request = channel.receive()
    try:
        reply = {"result": answer(channel, request["method"], request["params"])}
    except Exception as error:
        reply = {"failure": thrown(error)}
    channel.send({"id": request["id"], **reply})
    channel.receive()


main()
