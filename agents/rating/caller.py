"""Gets a request through to the model: within the budget, at the server's pace, past outages."""

import asyncio
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from agents.llm import metrics
from agents.llm.budget import Budget, Charge
from agents.llm.client import ModelClient
from agents.llm.errors import Busy, Filtered, OutOfQuota, Rejected, TimedOut, Unreachable
from agents.llm.limits import Throttle
from agents.rating.chat import Completion, Request
from agents.rating.settings import Price, RatingSettings
from schemas.errors import BadInput, Fault, Outage, UserError
from streams.retry import Retrier

MOST_DOUBLINGS = 3
"""Each time-out doubles a call's time limit, up to this many times."""
_ERROR_KINDS: dict[type[Exception], str] = {
    Unreachable: "unreachable",
    Busy: "busy",
    OutOfQuota: "quota",
    TimedOut: "timeout",
    Rejected: "rejected",
}


@dataclass
class _Call:
    request: Request
    timeouts: int = 0


class Caller:
    """A `patient` caller waits until a wrong key or model name is mended. Others give up."""

    def __init__(
        self,
        settings: RatingSettings,
        client: ModelClient,
        probe: Request,
        budget: Budget | None,
        patient: bool,
    ) -> None:
        self._settings = settings
        self._price = settings.price or Price(0, 0, 0)
        self._client = client
        self._probe = probe
        self._budget = budget
        self._patient = patient
        self._throttle = Throttle(settings.model_concurrency)
        self._retrier = Retrier()
        self._probing = asyncio.Lock()
        self._replies = 0
        metrics.MODEL_CONCURRENCY.labels(settings.model).set_function(lambda: self._throttle.limit)

    async def call(self, request: Request) -> Completion:
        """Blocks for as long as an outage lasts. Raises BadInput if only this request fails."""
        call = _Call(request)
        replies_at_fault: int | None = None

        async def attempt() -> Completion:
            nonlocal replies_at_fault
            try:
                return await self._send(call)
            except Fault:
                if replies_at_fault is not None:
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
        try:
            await self._send(probe)
        except (Rejected, Filtered) as error:
            advice = "Check OPENAI_API_KEY, OPENAI_BASE_URL and NEUTRALITY_MODEL"
            kind = Outage if self._patient else UserError
            raise kind(f"{advice}: {error}") from error

    async def _send(self, call: _Call) -> Completion:
        model = self._settings.model
        timeout = self._settings.model_timeout * 2 ** min(call.timeouts, MOST_DOUBLINGS)
        most = call.request.most_cost(self._price)
        reservation = self._budget.reserve(most) if self._budget else nullcontext(Charge(most))
        async with self._throttle.slot(), reservation as charge:
            metrics.MODEL_CALLS.labels(model).inc()
            try:
                with metrics.MODEL_SECONDS.labels(model).time():
                    completion = await self._client.post(
                        "/chat/completions", call.request.body, Completion, timeout
                    )
            except (Outage, Fault) as error:
                metrics.MODEL_ERRORS.labels(model, _ERROR_KINDS.get(type(error), "server")).inc()
                if isinstance(error, TimedOut):  # the server may yet finish it, and charge for it
                    call.timeouts += 1
                else:
                    charge.cost = 0
                raise
            self._replies += 1
            if completion.usage and completion.usage.prompt_tokens:
                charge.cost = completion.usage.cost(self._price)
                metrics.COST.labels(model).inc(charge.cost / 1e6)
                for kind, count in completion.usage.tokens.items():
                    metrics.TOKENS.labels(model, kind).inc(count)
            return completion
