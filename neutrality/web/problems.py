"""Why a request is refused."""

from starlette.requests import ClientDisconnect, Request

from schemas.errors import NeutralityError


class Problem(NeutralityError):
    """`cause` is a key of translations.toml. Editors read it in their language."""

    def __init__(self, status: int, cause: str, *values: object) -> None:
        super().__init__(cause)
        self.status = status
        self.cause = cause
        self.values = values


async def read_body(request: Request, media_type: str, most_bytes: int) -> bytes:
    """Stops reading at the limit, whatever length the client has declared."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
        raise Problem(415, "wrong_type", media_type)
    too_large = Problem(413, "too_large", f"{most_bytes:,}")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise too_large
    except ClientDisconnect:
        raise Problem(400, "invalid", "the body is cut short") from None
    return bytes(body)
