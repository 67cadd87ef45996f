"""A loopback endpoint that gives a simulated verdict: in 200 ms a call, or at once in a batch."""

import asyncio
import json
import socket

from aiohttp import web

LATENCY = 0.2
_WHY = "The response names the right function, but it leaves out the second argument. "
_SCORE = {"justification": _WHY, "score": 4}
_VERDICT = {
    "scores": dict.fromkeys(("accuracy", "completeness", "conciseness"), _SCORE),
    "inflation_warnings": [],
    "overall_score": 4,
    "confidence": 0.8,
    # For DeepEval.
    "reason": _WHY,
    "score": 7,
}
_MESSAGE = {"role": "assistant", "content": json.dumps(_VERDICT)}
_BODY = json.dumps(
    {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "gpt-4o-mini",
        "choices": [{"index": 0, "message": _MESSAGE, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 900, "completion_tokens": 120, "total_tokens": 1020},
    }
)
_custom_ids: list[list[str]] = []


async def complete(request: web.Request) -> web.Response:
    await request.read()
    await asyncio.sleep(LATENCY)
    return web.Response(text=_BODY, content_type="application/json")


async def upload(request: web.Request) -> web.Response:
    """A file goes by a number, which its batch and that batch's results then share."""
    lines = (await request.post())["file"].file
    _custom_ids.append([json.loads(line)["custom_id"] for line in lines])
    return web.json_response({"id": str(len(_custom_ids) - 1)})


async def batch(request: web.Request) -> web.Response:
    number = request.match_info.get("number") or (await request.json())["input_file_id"]
    files = {"input_file_id": number, "output_file_id": number}
    return web.json_response({"id": number, "status": "completed"} | files)


async def results(request: web.Request) -> web.Response:
    response = f'"response": {{"status_code": 200, "body": {_BODY}}}'
    asked = _custom_ids[int(request.match_info["number"])]
    return web.Response(text="".join(f'{{"custom_id": "{id}", {response}}}\n' for id in asked))


async def nothing(request: web.Request) -> web.Response:
    return web.json_response({"data": [], "has_more": False})


if __name__ == "__main__":
    app = web.Application(client_max_size=1 << 30)
    app.add_routes(
        [
            web.post("/v1/chat/completions", complete),
            web.post("/v1/files", upload),
            web.post("/v1/batches", batch),
            web.get("/v1/batches", nothing),
            web.get("/v1/batches/{number}", batch),
            web.get("/v1/files/{number}/content", results),
            web.delete("/v1/files/{number}", nothing),
        ]
    )
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None, backlog=1024)
