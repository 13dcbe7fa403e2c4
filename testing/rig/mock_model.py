"""A scripted stand-in for the hosts' model APIs, on loopback.

Each request that offers tools takes the next step: {"text": ...} or {"tool": ..., "input": ...}.
A step's "tokens" is the input size to report, and a large one makes the host compact. Other
requests, such as for a title, take none.
"""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Step:
    text: str = "mock reply"
    tool: str = ""
    input: dict | str = field(default_factory=dict)
    tokens: int = 10
    id: str = field(default_factory=lambda: f"toolu_{time.time_ns()}")


class MockModel(ThreadingHTTPServer):
    def __init__(self, steps):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.steps, self.requests = [Step(**step) for step in steps], []
        threading.Thread(target=self.serve_forever, daemon=True).start()


def _message(step, body):
    call = {"type": "tool_use", "id": step.id, "name": step.tool, "input": step.input}
    return {
        "id": f"msg_{step.id}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [call if step.tool else {"type": "text", "text": step.text}],
        "stop_reason": "tool_use" if step.tool else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": step.tokens, "output_tokens": 5},
    }


def _anthropic(step, body):
    message = _message(step, body)
    block = message["content"][0]
    if step.tool:
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    else:
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": step.text}
    ending = {"stop_reason": message["stop_reason"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def _chat(step, body):
    called = {"name": step.tool, "arguments": json.dumps(step.input)}
    calls = [{"index": 0, "id": step.id, "type": "function", "function": called}]
    said = {"role": "assistant", **({"tool_calls": calls} if step.tool else {"content": step.text})}
    choice = {"index": 0, "delta": said, "finish_reason": "tool_calls" if step.tool else "stop"}
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 1, "total_tokens": step.tokens + 1}
    chunk = {"id": step.id, "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
    return [{**chunk, "choices": [choice], "usage": usage}]


def _responses(step, _body):
    space, _, name = step.tool.rpartition(".")
    if not step.tool:
        said = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": step.id, "role": "assistant", "content": said}
    elif isinstance(step.input, str):
        item = {"type": "custom_tool_call", "call_id": step.id, "name": name, "input": step.input}
    else:
        item = {"type": "function_call", "call_id": step.id, "name": name}
        item |= {"arguments": json.dumps(step.input), "namespace": space or None}
    usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": step.id, "usage": usage}},
    ]


def _gemini(step, _body):
    call = {"functionCall": {"name": step.tool, "args": step.input}}
    content = {"role": "model", "parts": [call if step.tool else {"text": step.text}]}
    usage = {"promptTokenCount": step.tokens}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


_APIS = {
    "messages": _anthropic,
    "completions": _chat,
    "responses": _responses,
    "streamGenerateContent": _gemini,
    "generateContent": _gemini,
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        api = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if api not in _APIS:
            return self.reply("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        self.server.requests.append(body)
        step = self.server.steps.pop(0) if body.get("tools") and self.server.steps else Step()
        events = _APIS[api](step, body)
        if api == "generateContent" or (api == "messages" and not body.get("stream")):
            whole = _message(step, body) if api == "messages" else events[0]
            return self.reply("application/json", json.dumps(whole))
        named = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        stream = "".join(
            f"{name}data: {json.dumps(event)}\n\n"
            for name, event in zip(named, events, strict=True)
        )
        return self.reply("text/event-stream", stream + "data: [DONE]\n\n" * (api == "completions"))
