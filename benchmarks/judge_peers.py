"""Other ways to make the same calls: judge_peers.py NAME FILE URL CONCURRENCY."""

import asyncio
import json
import os
import sys
from pathlib import Path

import openai

peer, file, url, concurrency = sys.argv[1:]
rows = map(json.loads, Path(file).read_text().splitlines())
client = openai.AsyncOpenAI(
    api_key="none", base_url=url, max_retries=0, http_client=openai.DefaultAioHttpClient()
)


async def complete(prompt: str) -> str:
    messages = [{"role": "user", "content": prompt}]
    reply = await client.chat.completions.create(model="gpt-4o-mini", messages=messages)
    return reply.choices[0].message.content


async def bare() -> None:
    """No schema, validation or storage."""
    for row in rows:
        await complete(f"Score this.\n{row['input']}\n{row['output']}")


async def batch() -> None:
    def line(row) -> str:
        messages = [{"role": "user", "content": f"Score this.\n{row['input']}\n{row['output']}"}]
        body = {"model": "gpt-4o-mini", "messages": messages}
        return json.dumps({"custom_id": str(row["id"]), "method": "POST", "body": body})

    sent = await client.files.create(file="\n".join(map(line, rows)).encode(), purpose="batch")
    done = await client.batches.create(
        input_file_id=sent.id, endpoint="/v1/chat/completions", completion_window="24h"
    )
    assert list(map(json.loads, (await client.files.content(done.output_file_id)).iter_lines()))


if peer in ("geval", "evaluate"):
    os.environ["DEEPEVAL_TELEMETRY_OPT_OUT"] = "1"
    from deepeval import evaluate
    from deepeval.evaluate import AsyncConfig, DisplayConfig
    from deepeval.metrics import GEval
    from deepeval.models import DeepEvalBaseLLM
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    class SharedClient(DeepEvalBaseLLM):
        def load_model(self):
            return client

        def get_model_name(self):
            return "gpt-4o-mini"

        def generate(self, prompt, schema=None):
            raise NotImplementedError

        async def a_generate(self, prompt, schema=None):
            return await complete(prompt)


def metric():
    steps = ["Check accuracy.", "Check completeness.", "Check conciseness."]
    shown = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
    return GEval("quality", shown, evaluation_steps=steps, model=SharedClient())


def cases():
    return (LLMTestCase(input=row["input"], actual_output=row["output"]) for row in rows)


async def geval() -> None:
    """DeepEval's metric alone, which keeps no result."""
    judge = metric()
    for case in cases():
        assert await judge.a_measure(case, _show_indicator=False) == 0.7


async def main() -> None:
    async with client:
        await asyncio.gather(*(globals()[peer]() for _ in range(int(concurrency))))


if peer == "evaluate":  # DeepEval's runner, with one shared client and no display
    done = evaluate(
        list(cases()),
        [metric()],
        async_config=AsyncConfig(max_concurrent=int(concurrency)),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
    )
    assert all(result.success for result in done.test_results)
else:
    asyncio.run(main())
