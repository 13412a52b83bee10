"""Gets a request through to the model: within the budget, at the server's pace, past outages."""

import asyncio
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from agents.llm import metrics
from agents.llm.budget import Budget, Charge
from agents.llm.client import ModelClient
from agents.llm.errors import (
    Busy,
    ContextExceeded,
    Filtered,
    OutOfQuota,
    Rejected,
    TimedOut,
    TooLong,
    Unreachable,
)
from agents.llm.limits import Throttle
from agents.rating.chat import Request, Requests
from agents.rating.completion import Completion, Usage
from agents.rating.settings import Price, RatingSettings
from schemas.errors import BadInput, Fault, Outage, UserError
from streams.retry import Retrier

MOST_DOUBLINGS = 3
"""Each time-out doubles a call's time limit, up to this many times."""
CONTEXT_ADVICE = (
    "Give the model a context of at least 8,192 tokens (OLLAMA_CONTEXT_LENGTH, --ctx-size,"
    " --max-model-len), or lower NEUTRALITY_PART_CHARS"
)
_ERROR_KINDS: dict[type[Exception], str] = {
    Unreachable: "unreachable",
    Busy: "busy",
    OutOfQuota: "quota",
    TimedOut: "timeout",
    Rejected: "rejected",
    ContextExceeded: "rejected",
}


@dataclass
class _Call:
    message: str
    again: bool = False
    timeouts: int = 0


class Caller:
    """A `patient` caller waits until a wrong key or model name is mended. Others give up."""

    def __init__(
        self,
        settings: RatingSettings,
        client: ModelClient,
        requests: Requests,
        probe: str,
        budget: Budget | None,
        patient: bool,
    ) -> None:
        self._settings = settings
        self._price = settings.price or Price(0, 0, 0)
        self._client = client
        self._requests = requests
        self._probe = probe
        self._budget = budget
        self._patient = patient
        self._throttle = Throttle(settings.model_concurrency)
        self._retrier = Retrier()
        self._probing = asyncio.Lock()
        self._first_call = asyncio.Lock()
        self._replies = self._excess_output = 0
        # Looking up a series takes longer than counting in it.
        self._calls = metrics.MODEL_CALLS.labels(settings.model)
        self._seconds = metrics.MODEL_SECONDS.labels(settings.model)
        self._cost = metrics.COST.labels(settings.model)
        self._tokens = {kind: metrics.TOKENS.labels(settings.model, kind) for kind in Price._fields}
        metrics.MODEL_CONCURRENCY.labels(settings.model).set_function(lambda: self._throttle.limit)

    async def call(self, message: str, again: bool = False) -> tuple[Request, Completion]:
        """Blocks for as long as an outage lasts. Raises BadInput if only this message fails."""
        call = _Call(message, again)
        replies_at_fault: int | None = None
        exceeded = False

        async def attempt() -> tuple[Request, Completion]:
            nonlocal replies_at_fault, exceeded
            try:
                return await self._send(call)
            except Fault as fault:
                if exceeded and isinstance(fault, ContextExceeded):
                    raise TooLong(f"failed twice while others passed: {fault}") from fault
                exceeded = isinstance(fault, ContextExceeded)
                if isinstance(fault, Rejected):  # asking the same again is of no use
                    await self._await_other_reply(self._replies)
                elif replies_at_fault is not None:
                    await self._await_other_reply(replies_at_fault)
                replies_at_fault = self._replies
                raise

        return await self._retrier.call(attempt)

    async def _await_other_reply(self, replies: int) -> None:
        """Return once the server has answered another request; if none comes, a harmless one.

        This tells a bad text from an outage even when nothing else is being rated. And during
        an outage, one call tries the server while the others wait here.
        """
        async with self._probing:
            while self._replies == replies:
                with suppress(BadInput):
                    await self._retrier.call(partial(self._send_probe, _Call(self._probe)))

    async def _send_probe(self, probe: _Call) -> None:
        """Only the probe's rejections change the dialect, so that no text can talk us into it."""
        while True:
            request = self._requests.build(probe.message)
            try:
                await self._send(probe)
                return
            except Rejected as error:
                if self._requests.adapt(
                    request, request.dialect.after_rejection(error), str(error)
                ):
                    continue
                if error.status in (400, 422):  # the mended server may take what this one did not
                    self._requests.adapt(request, self._requests.first_dialect, str(error))
                raise self._wrong_set_up(error) from error
            except Filtered as error:
                raise self._wrong_set_up(error) from error

    def _wrong_set_up(self, error: Exception) -> Exception:
        advice = "Check OPENAI_API_KEY, OPENAI_BASE_URL and NEUTRALITY_MODEL"
        if isinstance(error, ContextExceeded):
            advice = CONTEXT_ADVICE
        elif self._settings.request_options:
            advice += ", and NEUTRALITY_REQUEST_OPTIONS"
        return (Outage if self._patient else UserError)(f"{advice}: {error}")

    async def _send(self, call: _Call) -> tuple[Request, Completion]:
        if self._budget and not self._replies:
            # Only a reply shows whether the server keeps to the token limit.
            async with self._first_call:
                if not self._replies:
                    return await self._post(call)
        return await self._post(call)

    async def _post(self, call: _Call) -> tuple[Request, Completion]:
        timeout = self._settings.model_timeout * 2 ** min(call.timeouts, MOST_DOUBLINGS)
        async with self._throttle.slot():
            request = self._requests.build(call.message, call.again)
            most = request.most_cost(self._price, 2 * self._excess_output)
            reservation = self._budget.reserve(most) if self._budget else nullcontext(Charge(most))
            async with reservation as charge:
                self._calls.inc()
                try:
                    with self._seconds.time():
                        completion = await self._client.post(
                            "/chat/completions", request.body, Completion, timeout
                        )
                except (Outage, Fault) as error:
                    kind = _ERROR_KINDS.get(type(error), "server")
                    metrics.MODEL_ERRORS.labels(self._settings.model, kind).inc()
                    if isinstance(error, TimedOut):  # the server may yet finish it, and charge
                        call.timeouts += 1
                    else:
                        charge.cost = 0
                    raise
                self._replies += 1
                if completion.usage:
                    self._pay(charge, request, completion.usage)
                return request, completion

    def _pay(self, charge: Charge, request: Request, usage: Usage) -> None:
        cost, tokens = usage.cost(self._price), usage.tokens
        is_known = usage.prompt and (tokens["output"] or usage.completion is not None)
        charge.cost = cost if is_known else max(cost, charge.cost)
        if tokens["output"] > request.max_tokens:
            self._excess_output = max(self._excess_output, tokens["output"])
        self._cost.inc(cost / 1e6)
        for kind, count in tokens.items():
            self._tokens[kind].inc(count)
