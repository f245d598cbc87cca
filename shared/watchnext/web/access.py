"""Who may ask: the site's backend with the secret key, or one viewer's browser with a token."""

import hmac
from base64 import urlsafe_b64decode, urlsafe_b64encode

import msgspec
from starlette.requests import Request

from watchnext.fields import now_ms
from watchnext.web.errors import Refusal

TOKEN_PREFIX = "wn1."


class Grant(msgspec.Struct, array_like=True):
    """What a token allows: sending this viewer's events and reading their lists."""

    user_id: str
    audiences: tuple[str, ...]
    expires_ms: int


class Access:
    def __init__(self, key: str, namespace: str) -> None:
        self._key = key.encode()
        self._signing_key = hmac.digest(self._key, f"browser tokens for {namespace}".encode(), "sha256")

    def _signature(self, claim: bytes) -> bytes:
        return urlsafe_b64encode(hmac.digest(self._signing_key, claim, "sha256")).rstrip(b"=")

    def mint(self, grant: Grant) -> str:
        claim = TOKEN_PREFIX.encode() + urlsafe_b64encode(msgspec.json.encode(grant)).rstrip(b"=")
        return (claim + b"." + self._signature(claim)).decode()

    def admit(self, request: Request) -> Grant | None:
        """None for the secret key."""
        scheme, _, secret = dict(request.scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise Refusal(401, "Send the key in a header: Authorization: Bearer KEY.")
        if hmac.compare_digest(secret, self._key):
            return None
        claim, _, signature = secret.rpartition(b".")
        if not hmac.compare_digest(signature, self._signature(claim)):
            raise Refusal(401, "That is not this system's key, nor a token made with it.")
        grant = msgspec.json.decode(urlsafe_b64decode(claim[len(TOKEN_PREFIX) :] + b"=="), type=Grant)
        if grant.expires_ms <= now_ms():
            raise Refusal(401, "The token has expired. Have the site's backend mint another.")
        return grant

    def require_key(self, request: Request) -> None:
        if self.admit(request):
            raise Refusal(403, "This route needs the secret key. A browser token cannot use it.")
