"""A scripted stand-in for the Anthropic Messages API, on loopback.

Each request that offers tools takes the next step: {"text": ...} or {"tool": ..., "input": ...}.
A step's "tokens" is the input size to report, and a large one makes the host compact. Other
requests, such as for a title, take none.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockModel(ThreadingHTTPServer):
    def __init__(self, steps):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.steps, self.requests = list(steps), []
        threading.Thread(target=self.serve_forever, daemon=True).start()


def _events(message):
    block = message["content"][0]
    if block["type"] == "tool_use":
        empty, delta = (
            {**block, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
        )
    else:
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    yield {"type": "content_block_start", "index": 0, "content_block": empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"]},
        "usage": message["usage"],
    }
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        if not self.path.partition("?")[0].endswith("/messages"):
            return self.reply(200, "application/json", '{"input_tokens": 10}')
        self.server.requests.append(body)
        step = (
            self.server.steps.pop(0)
            if body.get("tools") and self.server.steps
            else {"text": "mock reply"}
        )
        serial = time.time_ns()
        block = {"type": "text", "text": step.get("text")}
        if "tool" in step:
            block = {
                "type": "tool_use",
                "id": f"toolu_{serial}",
                "name": step["tool"],
                "input": step["input"],
            }
        message = {
            "id": f"msg_{serial}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [block],
            "stop_reason": "tool_use" if "tool" in step else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": step.get("tokens", 10), "output_tokens": 5},
        }
        if not body.get("stream"):
            return self.reply(200, "application/json", json.dumps(message))
        stream = "".join(
            f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message)
        )
        return self.reply(200, "text/event-stream", stream)
