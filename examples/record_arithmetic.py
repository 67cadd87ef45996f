"""Record a small model's answers to arithmetic questions, with its confidence in each.

    pip install torch transformers
    python examples/record_arithmetic.py > examples/arithmetic.csv

The model answers greedily. Its confidence is the probability that it gave to the digits of its
answer and to stopping after them. Python works out the right answer, so nobody labels anything.
"""

import csv
import operator
import random
import sys
from collections.abc import Iterator
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTIONS_PER_TOPIC = 400
BATCH = 40
PROMPT = "12 + 7 = 19\n6 * 8 = 48\n{question} ="
TOPICS = {
    "addition": ("+", operator.add, (99, 999, 9999)),
    "subtraction": ("-", operator.sub, (99, 999, 9999)),
    "multiplication": ("*", operator.mul, (12, 30, 99)),
}


def questions() -> Iterator[tuple[str, str, int]]:
    rng = random.Random(0)
    for topic, (sign, solve, sizes) in TOPICS.items():
        pairs: dict[tuple[int, int], None] = {}
        while len(pairs) < QUESTIONS_PER_TOPIC:
            size = rng.choice(sizes)
            small, large = sorted((rng.randint(2, size), rng.randint(2, size)))
            pairs[large, small] = None
        for a, b in pairs:
            yield topic, f"{a} {sign} {b}", solve(a, b)


def answers(model: Any, tokenizer: Any, batch: list[str]) -> Iterator[tuple[str, float]]:
    prompts = tokenizer(
        [PROMPT.format(question=q) for q in batch], return_tensors="pt", padding=True
    )
    result = model.generate(
        **prompts,
        max_new_tokens=8,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    chances = torch.stack(result.logits, dim=1).softmax(dim=-1)
    is_digit = torch.zeros(chances.shape[-1], dtype=torch.bool)
    is_digit[tokenizer.convert_tokens_to_ids(list("0123456789"))] = True
    for tokens, steps in zip(result.sequences[:, -chances.shape[1] :], chances, strict=True):
        digits, confidence = "", 1.0
        for token, chance in zip(tokens[1:], steps[1:], strict=True):  # the first is a space
            if not is_digit[token]:
                confidence *= float(chance[~is_digit].sum())
                break
            digits += tokenizer.decode(token)
            confidence *= float(chance[token])
        yield digits, confidence


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(
        ["id", "model", "topic", "question", "answer", "expected", "confidence", "correct"]
    )
    asked = list(enumerate(questions(), start=1))
    for start in range(0, len(asked), BATCH):
        batch = asked[start : start + BATCH]
        replies = answers(model, tokenizer, [question for _, (_, question, _) in batch])
        for (number, (topic, question, expected)), (answer, confidence) in zip(
            batch, replies, strict=True
        ):
            name, right = MODEL.split("/")[1], str(answer == str(expected)).lower()
            writer.writerow(
                [f"q{number}", name, topic, question, answer, expected, f"{confidence:.4f}", right]
            )


if __name__ == "__main__":
    main()
