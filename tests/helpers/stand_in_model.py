"""An OpenAI-compatible server on loopback. It replies with the prompt in capitals, and a word is a token."""

import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from support import serving, spec, write

KEY = "sk-organisers-secret-key"
PRELUDE = """
import os, openai
client, model = openai.OpenAI(max_retries=0), os.environ["OPENAI_MODEL"]
def ask(text, **more):
    return client.chat.completions.create(model=model, messages=[{"role": "user", "content": text}], **more)
"""
# The client takes seconds to import, so most tests do without it.
PLAIN = """
import json, os, urllib.error, urllib.request
def post(path, **body):
    body = json.dumps({"model": os.environ["OPENAI_MODEL"], **body}).encode()
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + path, body, headers)
    try:
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as error:
        return json.load(error)
def say(text):
    reply = post("/chat/completions", messages=[{"role": "user", "content": text}])
    return reply["choices"][0]["message"]["content"]
"""


@dataclass
class StandIn:
    url: str = ""
    requests: list = field(default_factory=list)
    statuses: list = field(default_factory=list)
    """What it answers to the next requests, in place of a reply."""
    complaint: str = "too long"
    counts: bool = True
    reply: object = str.upper


def _reply(state, path, body):
    text = body["messages"][-1]["content"] if "messages" in body else body.get("prompt") or body["input"]
    said, words = state.reply(text), len(text.split())
    usage = {"prompt_tokens": words, "completion_tokens": len(said.split())} if state.counts else None
    if path.endswith("embeddings"):
        return json.dumps(
            {"data": [{"index": 0, "embedding": [1.0, 2.0]}], "usage": {"prompt_tokens": words}}
        )
    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": said}, "text": said}
        return json.dumps({"choices": [choice], "usage": usage})
    chunks = [{"choices": [{"index": 0, "delta": {"content": letter}}]} for letter in said]
    if body.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    return "".join(f"data: {each}\n\n" for each in (*map(json.dumps, chunks), "[DONE]"))


@contextmanager
def stand_in():
    state = StandIn()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *details):
            pass

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.requests.append(body)
            status = state.statuses.pop(0) if state.statuses else 200
            status = status if self.headers["Authorization"] == f"Bearer {KEY}" else 401
            error = json.dumps({"error": {"message": f"{state.complaint} for {KEY} at {state.url}"}})
            content = (_reply(state, self.path, body) if status == 200 else error).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with serving(Handler) as address:
        state.url = f"{address}/v1"
        yield state


def shouting_spec(tokens=100, budget="", models='["small", "large"]'):
    """Three words, whose truth is each in capitals."""
    write("tasks/gold.tsv", "id\ttext\tlabel\n1\tred\tRED\n2\tblue\tBLUE\n3\tgreen\tGREEN\n")
    tables = f"[budget]\ncores = 1\ntokens = {tokens}\n{budget}\n[environment]\nlanguage_models = {models}"
    return spec("classification", ["accuracy"], 'gold = "gold.tsv"\norder = "keep"', tables=tables)


def answering(labels):
    """Code that answers with what this expression gives for the three `words`."""
    return (
        '\nwords = ["red", "blue", "green"]\n'
        f'case.answer(["id\\tlabel", *(f"{{n}}\\t{{label}}" for n, label in enumerate({labels}, 1))])\n'
    )


SHOUTING = PLAIN + answering("map(say, words)")
