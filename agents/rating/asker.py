"""Asks the model until a reply is usable, and tells a bad text from a bad set-up."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Literal, NamedTuple

from agents.llm import metrics
from agents.llm.errors import Refusal, TooLong
from agents.rating.caller import CONTEXT_ADVICE, Caller
from agents.rating.chat import Requests
from agents.rating.completion import Completion
from agents.rating.protocols.base import PROBE, Passage, RatingProtocol
from agents.rating.truncation import TruncationCheck, fills_context
from schemas.base import explain
from schemas.errors import BadInput, Outage, UserError
from schemas.rated import RatedText
from streams.retry import Retrier

TRIES = 3
"""Replies that are asked for before a text counts as refused or failed."""
SET_UP_TRIES = 7
"""Unusable replies to the probe, over some ten seconds, before a file command stops."""
MOST_FAILURES = 10
"""If so many texts fail and none has ever passed, the set-up is wrong whatever the probe gets."""
LONGEST_PAUSE = 300.0
"""Between tries of a wrong set-up, which are paid for."""

_ADVICE = {
    "limit": "Turn thinking off or raise the token limit in NEUTRALITY_REQUEST_OPTIONS"
    " (reasoning_effort, chat_template_kwargs, max_tokens), or change NEUTRALITY_MODEL",
    "context": CONTEXT_ADVICE,
    "format": "Set NEUTRALITY_MODEL to a model that keeps to a JSON schema, and check"
    " NEUTRALITY_REQUEST_OPTIONS",
}


class Outcome(NamedTuple):
    rated: RatedText
    content: str | None = None
    """The reply, if it is usable."""
    unusable: str | None = None
    """If replies came but none was usable, the cause: limit, context or format."""


class Asker:
    """A `patient` asker waits until a wrong set-up is mended. Others raise UserError."""

    def __init__(
        self,
        model: str,
        protocol: RatingProtocol,
        requests: Requests,
        caller: Caller,
        patient: bool,
    ) -> None:
        self.has_worked = False
        """Whether this set-up has rated any text but the probe, now or in the cache."""
        self._model = model
        self._protocol = protocol
        self._requests = requests
        self._caller = caller
        self._patient = patient
        self._fixed_bytes = len(protocol.system.encode())
        self._truncation = TruncationCheck(self._count_tokens)
        self._checking = asyncio.Lock()
        self._usable = self._failures = self._pauses = 0

    async def ask(self, message: str, passage: Passage, can_split: bool) -> Outcome:
        """Blocks while no reply is usable. Raises TooLong only if the passage `can_split`."""
        while True:
            pauses = self._pauses
            outcome = await self._try(message, passage, range(TRIES))
            if not outcome.unusable:
                return outcome
            must_split = can_split and outcome.unusable == "context"
            if not must_split:
                await self._await_usable_reply(PROBE if self._has_hope(passage) else passage)
            elif not self._usable:  # smaller parts are of no use if the prompt alone is too long
                await self._await_usable_reply(PROBE)
            if pauses != self._pauses:
                continue
            if must_split:
                raise TooLong(outcome.rated.note)
            return outcome

    def _has_hope(self, failed: Passage) -> bool:
        """Counts a failure. A text that is being retried says nothing about the set-up."""
        if self.has_worked or failed.material.retry:
            return True
        self._failures += 1
        return self._failures <= MOST_FAILURES

    async def _await_usable_reply(self, trial: Passage) -> None:
        """Return once `trial` or another text had one. One tries, while the others wait here."""
        check = partial(self._check_set_up, trial, count(1), self._usable)
        async with self._checking:
            await Retrier(longest_pause=LONGEST_PAUSE).call(check)

    async def _check_set_up(self, trial: Passage, tries: Iterator[int], usable: int) -> None:
        number = next(tries)
        proven = usable != self._usable if trial is PROBE else self.has_worked
        if not proven:
            # As a second try, which has the most room.
            outcome = await self._try(self._protocol.message(trial), trial, range(1, 2))
            if not outcome.content:
                advice = _ADVICE[outcome.unusable or "format"]
                stop = not self._patient and number >= SET_UP_TRIES
                kind = UserError if stop else Outage
                raise kind(f"The model gives no usable reply. {advice}: {outcome.rated.note}")
        if number > 1 or trial is not PROBE:
            self._pauses += 1

    async def _try(self, message: str, passage: Passage, tries: range) -> Outcome:
        """One refusal outweighs other failures."""
        refusal = problem = ""
        unusable = completion = None
        for attempt in tries:
            try:
                completion = await self._complete(message, passage, attempt > 0)
                content = completion.whole_content()
                rated = self._protocol.read(content, passage)
            except Refusal as error:
                metrics.MODEL_ERRORS.labels(self._model, "refused").inc()
                refusal = str(error)
            except ValueError as error:
                metrics.MODEL_ERRORS.labels(self._model, "unusable").inc()
                unusable = "limit" if completion and completion.at_limit else "format"
                problem = explain(error)
                if len(tries) > 1:
                    problem = f"no usable reply in {len(tries)} tries: {problem}"
            except BadInput as error:
                problem, unusable = str(error), "context" if isinstance(error, TooLong) else None
                break
            else:
                self._usable += 1
                self.has_worked |= passage is not PROBE
                return Outcome(rated, content)
        status: Literal["refused", "failed"] = "refused" if refusal else "failed"
        rated = RatedText(status=status, note=(refusal or problem)[:500])
        return Outcome(rated, unusable=None if refusal else unusable)

    async def _complete(self, message: str, passage: Passage, again: bool) -> Completion:
        """A reply to the whole prompt, and one that is not lost to thinking if that can be had."""
        while True:
            request, completion = await self._caller.call(message, again)
            if not completion.thought_to_limit:
                break
            better = request.dialect.after_thinking()
            if not self._requests.adapt(request, better, "thinking used up the token limit"):
                break
            metrics.MODEL_ERRORS.labels(self._model, "unusable").inc()
        if (usage := completion.usage) and usage.prompt:
            size = self._fixed_bytes + len(message.encode())
            if await self._truncation.was_cut(passage, size, usage.prompt):
                raise TooLong(f"the model server cut the prompt to {usage.prompt} tokens")
            total = usage.prompt + usage.output
            if completion.at_limit and usage.output < request.max_tokens and fills_context(total):
                raise TooLong(f"prompt and reply filled the context of {total} tokens")
        return completion

    async def _count_tokens(self, passage: Passage) -> int | None:
        with suppress(BadInput):
            _, completion = await self._caller.call(self._protocol.message(passage))
            return completion.usage.prompt if completion.usage else None
        return None
