HOST, PROJECT_VARIABLE = "toy", "TOY_FOLDER"
CAPABILITIES = {
    "context_limit": 400,
    "counts_in": "utf-8",
    "can_ask": False,
    "context_before_tool": False,
    "follows_includes": False,
}


def envelope_of(payload):
    event = (
        {"kind": "prompt", "text": payload.text("say")} if "say" in payload else {"kind": "ping"}
    )
    session = {"host": HOST, "name": "only", "traits": CAPABILITIES}
    return {"event": event, "directory": payload.text("in"), "session": session}


def output_of(payload, reply):
    return reply


LOADS = []
