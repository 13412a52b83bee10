"""Classes a server's error by what it says, since gateways pass errors on under any status."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import SecretStr

from agents.llm.errors import Busy, ContextExceeded, Filtered, OutOfQuota, Rejected
from schemas.errors import Fault, Outage

_QUOTA_CODES = {"insufficient_quota", "budget_exceeded"}
_STATUS_OF_CODE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "model_not_found": 404,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}
_FILTERED = re.compile(
    r"content_filter\b|content.?policy.?violation|content (?:management|filtering) policy"
    r"|responsibleaipolicyviolation|invalid_prompt|(?:input|prompt) was flagged|prohibited_content"
    r"|violated (?:\w+ ){0,2}(?:guardrail|safety) policy|data_inspection_failed|content exists risk"
)
_CONTEXT_EXCEEDED = re.compile(
    r"context.?(?:length|window|size).?exceeded|maximum context length|(?:prompt|input) is too long"
    r"|exceeds? (?:\S+ ){0,3}context.(?:length|window|size|limit)|maximum model length"
    r"|context (?:size|length) has been exceeded|context length of only"
)
_UNSUPPORTED = re.compile(r"unsupportedparams|role not supported")
_ECHOES = ("input", "flagged_input", "messages")
"""Fields that repeat the request, and so hold a stranger's words."""


def translate(status: int, body: str, wait: float | None, key: SecretStr | None) -> Exception:
    """The error for a reply that is not the one asked for. Its status may be 200."""
    error = _find_error(body)
    if status < 300 and not error:
        return Fault(_reason("the model server's reply is not that of an OpenAI API", body, key))
    fields = error if isinstance(error, dict) else {}
    codes = [str(fields.get(name)) for name in ("code", "status", "status_code", "type")]
    if status < 300:
        status = next(filter(None, map(_status, codes)), status)
    said = " ".join(_strings([fields.get("message"), fields.get("metadata")]))
    said = said or " ".join(_strings(error)) or body
    reason = _reason(f"the model server answered {status}", said, key)
    words = " ".join(_strings([fields.get("param"), said, error]))[:20_000].lower()

    if status == 402 or _QUOTA_CODES.intersection(codes):
        return OutOfQuota(reason, wait)
    if status != 429 and _FILTERED.search(words):
        return Filtered(reason)
    if status in (429, 503, 529):
        return Busy(reason, wait)
    if wait:
        return Outage(reason, wait)
    if status == 413 or _CONTEXT_EXCEEDED.search(words):
        return ContextExceeded(reason, status, words)
    if _UNSUPPORTED.search(words):
        return Rejected(reason, 400, words)
    return (
        Rejected(reason, status, words) if 300 <= status < 500 and status != 408 else Fault(reason)
    )


def _find_error(body: str) -> Any:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        return None
    match reply:
        case {"error": str(), "message": str()} | {"object": "error"}:
            return reply
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]} | [{"error": error}, *_] | {"detail": error}:
            return error
        case {"promptFeedback": {"blockReason": reason}}:
            return {"code": "content_filter", "message": f"the prompt was blocked: {reason}"}
        case {"message": str()} | {"msg": str()}:
            return reply
    return None


def _status(code: str) -> int | None:
    return int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_CODE.get(code)


def _strings(value: Any, depth: int = 8) -> Iterator[str]:
    if isinstance(value, dict):
        value = [each for name, each in value.items() if name not in _ECHOES]
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and depth:
        for each in value:
            yield from _strings(each, depth - 1)


def _reason(lead: str, said: str, key: SecretStr | None) -> str:
    """One printable line, without the key."""
    if key:
        said = said.replace(key.get_secret_value(), "[key]")
    printable = "".join(each if each.isprintable() else " " for each in said[:300])
    return " ".join(f"{lead}: {printable}".split())
