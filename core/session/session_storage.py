"""The server's side of the protocol by which a tab stores a copy of its session, and returns it to a new server.

The copy is encrypted with the tab's key. The tab holds that key in memory, which outlasts any server restart, and on
disk only as wrapped by the server's `Keyring`, which outlasts a reload.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from pydantic import ValidationError

from ..utils.errors import Refusal
from .data_source import SessionSource
from .encryption import Ciphertext, compute_pseudonym, decrypt_bytes, encrypt_bytes, generate_key
from .keyring import Keyring
from .query import is_lesson_query
from .serialization import deserialize_session, serialize_session
from .session import Session

MAX_PAYLOAD_LENGTH = 150_000_000  # a message to the browser is limited to 200 MB
_MAX_CHUNKS = 12  # a message from it is limited to 25 MB, so its response arrives in chunks of 16 MB
_FILE_ALIAS_PATTERN = re.compile("tab-[0-9a-f]{16}")


@dataclass
class SessionStorage:
    keyring: Keyring = field(default_factory=Keyring)
    is_restoring: bool = False  # waiting for the tab's copy
    chunks: list[str] = field(default_factory=list)  # of the response so far
    sent_files: dict[str, bool] = field(default_factory=dict)  # by digest; False if it exceeded the payload limit
    tab_key: str = field(default_factory=generate_key, repr=False)
    _encrypted_session: tuple[tuple[str, str], dict[str, Any]] | None = field(default=None, repr=False)

    def build_payload(self, session: Session) -> dict[str, Any]:
        """Commit pending edits, and return the encrypted session with the uploads that the tab has not received."""
        history = session.history
        history.commit()
        uploads = {
            source.digest: source.data or b""
            for entry in (history.current, *reversed(history.entries))
            for source in (entry.source, *entry.forecast_files)
            if source.is_upload
        }
        file_ids = {digest: compute_pseudonym(digest, self.tab_key) for digest in uploads}
        files, payload_length = {}, 0
        for digest in [digest for digest in uploads if digest not in self.sent_files]:
            ciphertext = encrypt_bytes(uploads[digest], self.tab_key)
            self.sent_files[digest] = payload_length + len(ciphertext.text) <= MAX_PAYLOAD_LENGTH
            if self.sent_files[digest]:
                files[file_ids[digest]] = ciphertext.model_dump()
                payload_length += len(ciphertext.text)
        self.sent_files = {digest: self.sent_files[digest] for digest in uploads}
        return {
            "id": session.id,
            **({"session": None} if session.link_error else self._encrypt_session(session)),
            "fileIds": [file_ids[digest] for digest in uploads if self.sent_files[digest]],
            "files": files,
            "maxLength": MAX_PAYLOAD_LENGTH,
        }

    def add_chunk(self, index: int, text: str) -> bool:
        """Return False, and ignore the chunk, if `index` is out of sequence."""
        if index > min(len(self.chunks), _MAX_CHUNKS):
            return False
        self.chunks[index:] = [text]
        return True

    def restore_session(self, session: Session, query: Mapping[str, str]) -> Session:
        """Return the session to continue with, once all chunks have arrived.

        After a reload or reconnection that is the tab's copy. After a link it is `session`, merged with the copy.
        """
        response_json, self.chunks, self.is_restoring = "".join(self.chunks), [], False
        response = json.loads(response_json)
        stored = None if response.get("id") == session.id else self._decrypt_session(response)
        if stored and (response.get("hasPriority") or is_lesson_query(query)):
            return stored
        self._resolve_file_alias(session, stored)
        if stored:
            session.merge_earlier(stored)
        else:
            session.id = str(response.get("id") or session.id)  # so that the tab overwrites its invalid copy
        return session

    def conceal_file_name(self, query: str) -> str:
        """Replace the `file` parameter of a URL's `query` with an alias that only this tab can resolve."""
        parameters = dict(parse_qsl(query, keep_blank_values=True))
        if not (name := parameters.get("file")):
            return query
        return urlencode(parameters | {"file": self._get_file_alias(name)}, safe=",:")

    def _get_file_alias(self, name: str) -> str:
        return f"tab-{compute_pseudonym(name, self.tab_key)}"

    def _resolve_file_alias(self, session: Session, stored: Session | None) -> None:
        """Name the file that `session` waits for. The alias of another tab leaves it unnamed."""
        if session.source.data is None and _FILE_ALIAS_PATTERN.fullmatch(alias := session.source.name):
            names = (entry.source.name for entry in stored.history.entries) if stored else ()
            name = next((name for name in names if self._get_file_alias(name) == alias), "")
            session.history.amend(source=SessionSource(name, None), notice=session.history.current.notice)

    def _encrypt_session(self, session: Session) -> dict[str, Any]:
        """Encryption is randomized, so the result is cached: an unchanged session must not make the tab write."""
        session_json = serialize_session(session)
        cache_key = (self.tab_key, session_json)
        if not self._encrypted_session or self._encrypted_session[0] != cache_key:
            fields = {
                "session": encrypt_bytes(session_json.encode(), self.tab_key).model_dump(),
                "key": self.tab_key,
                "wrappedKey": self.keyring.wrap_key(self.tab_key),
            }
            self._encrypted_session = cache_key, fields
        return self._encrypted_session[1]

    def _decrypt_session(self, response: Mapping[str, Any]) -> Session | None:
        """If the tab's copy is valid, return it and adopt its key."""
        key = response.get("key") or self.keyring.unwrap_key(response.get("wrappedKey") or "")
        files = {}
        # A record of version 0.1 has a key for each file, and its session is not encrypted.
        for stored_file in response.get("files", {}).values():
            if (data := _try_decrypt(stored_file, stored_file.get("key") or key)) is not None:
                files[hashlib.sha256(data).hexdigest()] = data
        if not isinstance(session_json := response.get("session"), str):
            session_json = (_try_decrypt(session_json or {}, key) or b"").decode()
        if (stored := deserialize_session(session_json, files)) and key:
            self.tab_key, self.sent_files = key, dict.fromkeys(files, True)
        return stored


def _try_decrypt(fields: Mapping[str, Any], key: str | None) -> bytes | None:
    with suppress(Refusal, ValidationError, KeyError):
        return decrypt_bytes(Ciphertext(size=fields["size"], text=fields["text"]), key or "")
    return None
