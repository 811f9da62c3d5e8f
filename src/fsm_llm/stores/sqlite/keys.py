"""The one key of a database: from the environment, else from the file beside it."""

from __future__ import annotations

import os
from functools import cached_property

from fsm_llm.stores.sealing import VARIABLE, Seal, make_key_file, read_key_file
from fsm_llm.stores.sqlite.database import Connection, Database
from fsm_llm.types import SecretKeyError

_SAFE = "Nothing has been changed"


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._file = database.path.with_name(database.path.name + ".key")
        self._given = _from_environment()
        self._seal: Seal | None = None

    @cached_property
    def salt(self) -> bytes:
        query = "SELECT value FROM settings WHERE name = 'salt'"
        if not (rows := self._database.fetch(query)):
            raise self._database.damaged("the table of settings")
        return bytes(rows[0][0])

    def seal(self, wanted: str | None = None) -> Seal:
        """The key, if it is the one with the `wanted` id. A second key is never brought in."""
        if self._seal is None:
            self._seal = self._find(wanted or self._database.use(_in_use))
        if wanted and wanted != self._seal.id:
            self._seal = self._find(wanted)
        return self._seal

    def _find(self, wanted: str | None) -> Seal:
        path, file = self._database.path, self._file
        self._given = self._given or _from_environment()  # `.env` may have been read since
        if not (secret := self._given or read_key_file(file)):
            if wanted:
                raise SecretKeyError(
                    f"{path} has sealed runs, and there is no key; set {VARIABLE} to the secret "
                    f"that sealed them, or put the key file back at {file}. {_SAFE}"
                )
            secret = make_key_file(file)
        seal = Seal(secret, self.salt)
        if not wanted or seal.id == wanted:
            return seal
        if not self._given:
            wrong, cure = str(file), f"put the right file back, or set {VARIABLE} to their secret"
        elif file.exists():
            wrong, cure = VARIABLE, f"set it to their secret, or unset it to use {file}"
        else:
            wrong, cure = VARIABLE, "set it to their secret"
        raise SecretKeyError(
            f"{wrong} is not the key that sealed the runs in {path}; {cure}. {_SAFE}"
        )


def _from_environment() -> str:
    return os.environ.get(VARIABLE, "").strip()


def _in_use(db: Connection) -> str | None:
    row = db.execute("SELECT seal FROM runs WHERE seal IS NOT NULL LIMIT 1").fetchone()
    return str(row[0]) if row else None
